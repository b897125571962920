# Every other access relies on it.
# rejected: heap: only an entry may write r15
function f, "i64 ->"
bad     mov r15, rdi
good    mov rax, rdi
        ret
