# The metadata must name each extension, so that the runtime can refuse a CPU without it.
# rejected: instruction: needs avx,
good    declare cpu, AVX
function f
        vpxor xmm0, xmm0, xmm0
        ret
