# The length is the bound of indirect calls.
# rejected: heap: may not write
function f, "i64 ->"
bad     mov [r15+TABLE+TABLE_LENGTH], rdi
good    mov rdi, [r15+TABLE+TABLE_LENGTH]
        ret
