# With a limit of 0, every check passes.
# rejected: transition: the new stack limit
entry f
        set_instance
        save_limit
        call [r15+FIND_STACK]
bad     xor eax, eax
publish:
        mov [r15+STACK_LIMIT], rax
        test_trap_word stopped
        end_entry
