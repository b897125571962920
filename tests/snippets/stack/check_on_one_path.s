# A check counts only if every path has passed it.
# rejected: stack: the frame needs
function f, "i32 ->", 0
bad     test edi, edi
bad     jz skip
        cmp rsp, [r15+STACK_LIMIT]
        jl exhausted
skip:   reserve 64
        release 64
        ret
exhausted:
        trap STACK_EXHAUSTED
