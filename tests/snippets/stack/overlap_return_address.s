# One byte of it is enough.
# rejected: stack: overlaps the return address
function f, "v128 ->"
        reserve 16
bad     movups [rsp+1], xmm0
good    movups [rsp], xmm0
        release 16
        ret
