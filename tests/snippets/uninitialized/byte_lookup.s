# A mask of the guest's can name any byte.
# rejected: uninitialized: reaches the result
function f, "i32 v128 -> v128"
        movaps xmm1, xmm0
good    pxor xmm1, xmm1
        pinsrb xmm2, edi, 0
        pshufb xmm2, xmm1
        movaps xmm0, xmm2
        ret
