# A difference of 64 bits can be negative.
# rejected: heap: no upper bound
function f, "i32 -> i32"
        mov edi, edi
bad     sub rdi, 1
good    sub edi, 1
        mov eax, [r15+rdi]
        ret
