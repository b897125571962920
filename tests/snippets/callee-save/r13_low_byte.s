# One byte is enough.
# rejected: callee-save: r13 does not hold
function f
bad     sete r13b
good    sete r11b
        ret
