# cvtsi2sd writes only the low half.
# rejected: uninitialized: bytes 8 to 15 of xmm0
function f, "i32 -> v128"
good    xorps xmm0, xmm0
        cvtsi2sd xmm0, edi
        ret
