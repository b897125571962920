# The row is true at the call, and false a moment later.
# rejected: unwind: while the callee runs
function f
        reserve 8
bad     mov [rsp-16], rbx
bad     say at_rbx, 3
good    mov [rsp], rbx
good    say at_rbx, 1
        call g
        say at_rbx, 0
        trap
function g, "->", 0
        trap
