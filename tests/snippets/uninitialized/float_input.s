# Even an unused result sets exception flags, or traps.
# rejected: uninitialized: floating-point arithmetic
function f, "f32 ->"
bad     addss xmm0, xmm1
good    addss xmm0, xmm0
        ret
