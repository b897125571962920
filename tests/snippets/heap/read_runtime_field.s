# These hold the host's pointers.
# rejected: heap: may not read
function f, "-> i64"
bad     mov rax, [r15+FIRST_MEMORY_SIZE-8]
good    mov rax, [r15+FIRST_MEMORY_SIZE]
        ret
