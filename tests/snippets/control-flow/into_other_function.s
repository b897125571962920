# The jump skips the other function's checks.
# rejected: control-flow: outside the function
function f
bad     jmp g+1
good    jmp g
function g
        nop
        ret
