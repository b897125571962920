# It is the address of a function of the host's.
# rejected: heap: may not read
function f, "-> i64"
bad     mov rax, [r15+IMPORT_VOID]
good    mov rax, [r15+GLOBAL]
        ret
