# adc reads a flag.
# rejected: uninitialized: reaches the result
function f, "i64 -> i64"
        mov rax, rdi
good    add rdi, rdi
        adc rax, 0
        ret
