# Such prefixes become new instructions on later CPUs.
# rejected: instruction: prefix
function f
bad     .byte 0xf3
        add eax, ecx
        ret
