# Every lane has a bit in it.
# rejected: uninitialized: reaches the result
function f, "f32 -> i32"
good    shufps xmm0, xmm0, 0
        movmskps eax, xmm0
        ret
