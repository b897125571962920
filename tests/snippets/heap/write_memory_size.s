# Helpers rely on it.
# rejected: heap: may not write
function f, "i64 ->"
bad     mov [r15+FIRST_MEMORY_SIZE], rdi
good    mov rdi, [r15+FIRST_MEMORY_SIZE]
        ret
