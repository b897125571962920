# A 32-bit comparison says nothing of the upper half.
# rejected: heap: no upper bound
function f, "i64 -> i32"
bad     cmp edi, 100
good    cmp rdi, 100
        jae failed
        mov eax, [r15+rdi]
        ret
failed: trap
