# Each lane has an address of its own.
# rejected: instruction: not on the allow-list
declare cpu, V3
function f
bad     vpgatherdd xmm0, [r15+xmm1*4], xmm2
good    vmovd xmm0, [r15]
        ret
