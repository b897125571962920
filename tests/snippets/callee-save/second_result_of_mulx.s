# Both halves of the product are written.
# rejected: callee-save: rbx does not hold
declare cpu, V3
function f
bad     mulx rax, rbx, rcx
good    mulx rax, rsi, rcx
        ret
