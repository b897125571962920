# Each round would take more stack.
# rejected: stack: differs between the paths
function f
again:  push rax
        say depth, 8
good    release 8
        jmp again
