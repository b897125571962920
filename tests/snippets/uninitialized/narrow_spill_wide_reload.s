# Only four bytes were stored.
# rejected: uninitialized: bytes 4 to 7 of rax
function f, "i32 -> i64"
        mov [rsp-8], edi
bad     mov rax, [rsp-8]
good    mov eax, [rsp-8]
        ret
