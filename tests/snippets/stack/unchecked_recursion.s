# Without a check, recursion runs into the host's guard page or past it.
# rejected: stack: the call needs
function f, "->", 8
good    cmp rsp, [r15+STACK_LIMIT]
good    jl exhausted
        reserve 8
        call f
        release 8
        ret
exhausted:
        trap STACK_EXHAUSTED
