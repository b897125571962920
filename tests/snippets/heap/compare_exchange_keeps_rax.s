# When the comparison succeeds, rax is not zero-extended.
# rejected: heap: no upper bound
function f, "i64 -> i32"
        mov rax, rdi
        lock cmpxchg [r15], edi
good    mov eax, eax
        mov eax, [r15+rax]
        ret
