# This is the host's stack canary.
# rejected: instruction: fs prefix
function f
bad     mov rax, fs:[0x28]
good    mov rax, [r15+0x28]
        ret
