# The flags are about the value that the register used to hold.
# rejected: heap: no upper bound
function f, "i64 i64 -> i32"
        cmp rdi, 100
bad     mov rdi, rsi
good    mov rsi, rdi
        jae failed
        mov eax, [r15+rdi]
        ret
failed: trap
