# Execution would go on in the next function, with this one's state.
# rejected: control-flow: runs off the end
function f
        nop
good    ret
function g
        ret
