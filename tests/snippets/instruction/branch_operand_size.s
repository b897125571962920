# The same for a branch.
# rejected: instruction: no prefix
function f
        xor eax, eax
bad     .byte 0x66
        .byte 0x0f, 0x84, 0, 0, 0, 0
        ret
