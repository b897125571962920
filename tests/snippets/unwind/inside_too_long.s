# The same at the other end.
# rejected: unwind: r15 holds the instance, but
entry f
        set_instance
        test_trap_word done
done:
bad     restore r15
good    unset_instance
        ret
