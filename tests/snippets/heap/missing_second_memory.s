# The metadata has fewer memories than the code uses.
# rejected: heap: the slot ends at
good    declare memory32
function f, "i32 -> i32"
        mov edi, edi
        mov rax, 2<<32
        or rdi, rax
        mov eax, [r15+rdi]
        ret
