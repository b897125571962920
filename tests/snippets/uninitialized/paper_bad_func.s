# The zero-cost paper's figure 6, with its leak of r13 made observable.
# rejected: uninitialized: rdi are undefined
function bad_func, "-> i64"
        save r12
        mov r12d, 1
        lea r11, [r13+r12]
bad     mov rdi, r11
good    mov edi, 2
        call good_func
        restore r12
        ret
function good_func, "i64 -> i64", 0
        mov rax, rdi
        ret
