# Decoders read it as pause, and AMD's CPUs exchange rax and r8.
# rejected: instruction: prefix
function f
        .byte 0xf3
bad     .byte 0x41
        .byte 0x90
        ret
