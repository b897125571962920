# The upper half of an i32 argument is not zero.
# rejected: uninitialized: bytes 4 to 7 of rdi are undefined since the function's start
function f, "i32 -> i32"
good    mov edi, edi
        mov eax, [r15+rdi]
        ret
