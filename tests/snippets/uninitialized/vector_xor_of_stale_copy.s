# The same for vectors.
# rejected: uninitialized: reaches the result
function f, "-> v128"
        movdqa xmm1, xmm0
bad     psllq xmm1, 1
        pxor xmm0, xmm1
        ret
