# Only eight bytes were stored.
# rejected: uninitialized: bytes 8 to 15 of xmm0
function f, "f64 -> v128"
        movsd [rsp-24], xmm0
bad     movups xmm0, [rsp-24]
good    movsd xmm0, [rsp-24]
        ret
