# Not even with the value that it has.
# rejected: transition: only an entry may write
function f
        mov rax, [r15+STACK_LIMIT]
bad     mov [r15+STACK_LIMIT], rax
        ret
