# A 16-bit write leaves the rest of the register.
# rejected: heap: no upper bound
function f, "i64 -> i32"
bad     mov di, 0
good    mov edi, 0
        mov eax, [r15+rdi]
        ret
