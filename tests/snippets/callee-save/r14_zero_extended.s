# This move is no nop.
# rejected: callee-save: r14 does not hold
function f
bad     mov r14d, r14d
good    mov r14, r14
        ret
