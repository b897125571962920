# The low byte of the count matters.
# rejected: uninitialized: reaches the result
function f, "i32 -> i32"
        mov eax, 1
good    mov cl, dil
        shl eax, cl
        ret
