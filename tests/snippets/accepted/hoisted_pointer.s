# A pointer into the memory may be kept, spilled and used after a call.
function f, "i32 -> i32"
        reserve 8
        mov edi, edi
        lea rax, [rdi+r15+64]
        mov [rsp], rax
        call g
        mov rdx, [rsp]
        mov eax, [rdx-64]
        release 8
        ret
function g, "->", 0
        ret
