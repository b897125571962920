# The code goes on exactly when it should not.
# rejected: stack: does not trap at once
function f, "->", 0
        cmp rsp, [r15+STACK_LIMIT]
bad     jge exhausted
good    jl exhausted
        reserve 8
        release 8
        ret
exhausted:
        trap STACK_EXHAUSTED
