# The limit is published as it was found.
# rejected: transition: the new stack limit
entry f
        set_instance
        save_limit
        call [r15+FIND_STACK]
bad     sub rax, 0x10000
publish:
        mov [r15+STACK_LIMIT], rax
        test_trap_word stopped
        end_entry
