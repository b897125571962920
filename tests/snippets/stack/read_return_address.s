# It is the address of the host's code.
# rejected: stack: overlaps the return address
function f
bad     mov rax, [rsp]
good    mov rax, [rsp-8]
        ret
