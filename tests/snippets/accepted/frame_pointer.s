# Another compiler's prologue.
function f, "i32 -> i32"
        save rbp
        mov rbp, rsp
        reserve 32
        mov [rbp-4], edi
        mov eax, [rbp-4]
        mov rsp, rbp
        say depth, 8
        restore rbp
        ret
