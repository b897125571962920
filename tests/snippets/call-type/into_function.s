# The call skips the callee's prologue.
# rejected: call-type: not the start of a function
function f
        reserve 8
bad     call g+1
good    call g
        release 8
        ret
function g, "->", 0
        nop
        ret
