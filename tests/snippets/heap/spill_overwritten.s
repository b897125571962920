# A store to half of a spilled index takes its bound away.
# rejected: heap: no upper bound
function f, "i32 -> i32"
        reserve 16
        mov edi, edi
        mov [rsp], rdi
bad     mov [rsp+4], edi
good    mov [rsp+8], edi
        mov rax, [rsp]
        mov eax, [r15+rax]
        release 16
        ret
