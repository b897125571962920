# Before it publishes, an entry sees the limit of some other stack.
# rejected: uninitialized: reaches a branch
entry f
        set_instance
        save_limit
good    call [r15+FIND_STACK]
good    mov [r15+STACK_LIMIT], rax
        test_trap_word stopped
        cmp rsp, [r15+STACK_LIMIT]
        jl exhausted
stopped:
        trap
exhausted:
        trap STACK_EXHAUSTED
