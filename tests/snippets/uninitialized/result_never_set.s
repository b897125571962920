# The caller could store what the host left in rax.
# rejected: uninitialized: bytes 0 to 3 of rax are undefined since the function's start
function f, "-> i32"
good    xor eax, eax
        ret
