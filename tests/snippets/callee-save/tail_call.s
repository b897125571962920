# The callee returns to this function's caller.
# rejected: callee-save: r12 does not hold
function f
        save r12
        xor r12d, r12d
bad     release 8
good    restore r12
        jmp g
function g, "->", 0
        ret
