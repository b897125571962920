# The signature promises more than the code defines.
# rejected: uninitialized: bytes 4 to 7 of rax
bad     function f, "i32 -> i64"
good    function f, "i32 -> i32"
        mov rax, rdi
        ret
