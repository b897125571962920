# The branch tests another instruction's flags.
# rejected: heap: no upper bound
function f, "i64 i64 -> i32"
        cmp rdi, 100
bad     add rsi, 1
good    lea rsi, [rsi+1]
        jae failed
        mov eax, [r15+rdi]
        ret
failed: trap
