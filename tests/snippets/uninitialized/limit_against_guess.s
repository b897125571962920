# The guest could search for the stack's address.
# rejected: uninitialized: reaches a branch
function f, "i64 ->"
bad     cmp rdi, [r15+STACK_LIMIT]
good    cmp rsp, [r15+STACK_LIMIT]
        jl exhausted
        ret
exhausted:
        trap STACK_EXHAUSTED
