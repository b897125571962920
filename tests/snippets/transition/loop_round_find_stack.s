# The slow path does not count as a test.
# rejected: transition: could miss an interrupt
entry f
        set_instance
        save_limit
again:  call [r15+FIND_STACK]
bad     jmp again
publish:
        mov [r15+STACK_LIMIT], rax
        test_trap_word stopped
        end_entry
