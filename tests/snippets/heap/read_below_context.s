# Another instance's slot may lie there.
# rejected: heap: below the context
function f, "-> i64"
bad     mov rax, [r15-CONTEXT_SIZE-8]
good    mov rax, [r15+SCRATCH]
        ret
