# And its data in the vector registers.
# rejected: uninitialized: xmm9 are undefined since `call
function f
        reserve 8
        pxor xmm9, xmm9
bad     call g
        movups [r15], xmm9
        trap
function g, "->", 0
        ret
