# An entry gives r15 back too.
# rejected: callee-save: r15 does not hold
entry f
        set_instance
        test_trap_word done
done:
bad     release 8
good    unset_instance
        ret
