# The other half would be the old one's.
# rejected: transition: whole stack limit
entry f
        set_instance
        save_limit
        call [r15+FIND_STACK]
publish:
bad     mov [r15+STACK_LIMIT], eax
good    mov [r15+STACK_LIMIT], rax
        test_trap_word stopped
        end_entry
