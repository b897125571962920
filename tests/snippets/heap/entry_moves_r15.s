# An entry must use the very instance that it was given.
# rejected: heap: only the instance
entry f
        save r15
bad     lea r15, [rdi+8]
good    lea r15, [rdi]
        say inside, 1
        test_trap_word done
done:   unset_instance
        ret
