# Atomics have the same bounds as other accesses.
# rejected: heap: no upper bound
function f, "i64 i32 -> i32"
good    mov edi, edi
        lock xadd [r15+rdi], esi
        mov eax, esi
        mfence
        ret
