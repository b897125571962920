# A copy of rsp has the same limits.
# rejected: stack: overlaps the return address
function f, "i64 ->"
        lea rax, [rsp-16]
bad     mov [rax+16], rdi
good    mov [rax+8], rdi
        ret
