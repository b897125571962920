# A negative index passes a signed comparison.
# rejected: heap: no upper bound
function f, "i64 -> i32"
        cmp rdi, 100
bad     jge failed
good    jae failed
        mov eax, [r15+rdi]
        ret
failed: trap
