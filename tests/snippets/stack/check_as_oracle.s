# With a result for each outcome, the guest could search for the limit.
# rejected: stack: does not trap at once
function f, "-> i32"
        xor eax, eax
        cmp rsp, [r15+STACK_LIMIT]
        jl exhausted
        inc eax
        ret
exhausted:
bad     ret
good    trap STACK_EXHAUSTED
