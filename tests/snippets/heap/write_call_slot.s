# It would then call any address.
# rejected: heap: may not write
function f, "i64 ->"
bad     mov [r15+IMPORT_VOID], rdi
good    mov [r15+SCRATCH], rdi
        ret
