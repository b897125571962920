# The zero-cost paper's call with too few arguments.
# rejected: uninitialized: reaches an argument
function f
        reserve 8
good    xor edi, edi
        call g
        release 8
        ret
function g, "i32 ->", 0
        mov [r15], edi
        ret
