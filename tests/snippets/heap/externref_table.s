# Only tables of functions have entries that code may use.
# rejected: heap: may not read
function f
bad     mov rax, [r15+EXTERN_TABLE+TABLE_ENTRIES]
good    mov rax, [r15+TABLE+TABLE_ENTRIES]
        ret
