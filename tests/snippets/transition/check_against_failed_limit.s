# If FIND_STACK fails, what it returns is no limit.
# rejected: uninitialized: reaches a branch
entry f
        set_instance
        save_limit
        call [r15+FIND_STACK]
        mov [r15+STACK_LIMIT], rax
good    test_trap_word stopped
        cmp rsp, [r15+STACK_LIMIT]
        jl exhausted
stopped:
        trap
exhausted:
        trap STACK_EXHAUSTED
