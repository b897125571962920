# The host promises an entry only a little stack.
# rejected: stack: the frame needs
entry f
        test_trap_word done, rdi
bad     .set bytes, ENTRY_STACK+8
good    .set bytes, ENTRY_STACK
        reserve bytes
        release bytes
done:   ret
