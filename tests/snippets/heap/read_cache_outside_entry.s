# The cache is for entries alone.
# rejected: heap: may not read
function f
bad     mov rax, [r15+CACHED_LOW]
good    mov rax, [r15+STACK_LIMIT]
        ret
