# The guest sets its globals.
# rejected: uninitialized: reaches a branch
function f, "->", 0
bad     cmp rsp, [r15+GLOBAL]
good    cmp rsp, [r15+STACK_LIMIT]
        jl exhausted
        reserve 64
        release 64
        ret
exhausted:
        trap STACK_EXHAUSTED
