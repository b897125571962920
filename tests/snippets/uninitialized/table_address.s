# And a table's.
# rejected: uninitialized: an address of the host's
function f, "-> i64"
bad     mov rax, [r15+TABLE+TABLE_ENTRIES]
good    mov rax, [r15+TABLE+TABLE_LENGTH]
        ret
