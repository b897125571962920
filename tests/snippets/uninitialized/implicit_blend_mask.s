# pblendvb reads xmm0 without naming it.
# rejected: uninitialized: reaches the result
function f, "-> v128"
        pxor xmm1, xmm1
        pcmpeqd xmm2, xmm2
good    pxor xmm0, xmm0
        pblendvb xmm1, xmm2
        movaps xmm0, xmm1
        ret
