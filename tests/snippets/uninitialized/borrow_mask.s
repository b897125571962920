# sbb of a register with itself ignores the register, but not the flag.
# rejected: uninitialized: reaches the result
function f, "i32 -> i32"
good    cmp edi, 1
        sbb eax, eax
        ret
