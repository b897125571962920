# Unlike pcmpeqd, this tells whether a lane is a NaN.
# rejected: uninitialized: floating-point arithmetic
function f, "-> v128"
bad     cmpeqps xmm0, xmm0
good    pcmpeqd xmm0, xmm0
        ret
