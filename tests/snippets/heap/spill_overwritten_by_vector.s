# So does a vector store that overlaps it by a byte.
# rejected: heap: no upper bound
function f, "i32 v128 -> i32"
        reserve 32
        mov edi, edi
        mov [rsp], rdi
bad     movups [rsp+7], xmm0
good    movups [rsp+8], xmm0
        mov rax, [rsp]
        mov eax, [r15+rax]
        release 32
        ret
