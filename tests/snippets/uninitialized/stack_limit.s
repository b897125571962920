# The limit may be compared with rsp, and no more.
# rejected: uninitialized: an address of the host's
function f, "-> i64"
bad     mov rax, [r15+STACK_LIMIT]
good    mov rax, [r15+GLOBAL]
        ret
