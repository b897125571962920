# A tail call passes arguments too.
# rejected: uninitialized: reaches an argument
function f
good    xorps xmm0, xmm0
        jmp g
function g, "f64 ->", 0
        ret
