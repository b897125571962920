# Broadcast from memory is AVX, and from a register AVX2.
# rejected: instruction: needs avx2
declare cpu, AVX
function f
bad     vbroadcastss xmm0, xmm1
good    vbroadcastss xmm0, [r15]
        ret
