# Paths meet with the weaker bound.
# rejected: heap: no upper bound
function f, "i64 i32 -> i32"
good    mov edi, edi
        test esi, esi
        jz join
        mov edi, edi
join:   mov eax, [r15+rdi]
        ret
