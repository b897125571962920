# A 64-bit shift of an i32 moves the host's bits down.
# rejected: uninitialized: byte 3 of rax
function f, "i32 -> i32"
        mov rax, rdi
bad     shr rax, 1
good    shr eax, 1
        ret
