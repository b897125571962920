# A failed stack check is reported as one.
# rejected: unwind: says "unreachable"
function f
        cmp rsp, [r15+STACK_LIMIT]
        jl exhausted
        ret
exhausted:
bad     trap UNREACHABLE
good    trap STACK_EXHAUSTED
