# AMD takes a 16-bit displacement here, and Intel a 32-bit one.
# rejected: instruction: no prefix
function f
bad     .byte 0x66
        .byte 0xe9, 0, 0, 0, 0
        ret
