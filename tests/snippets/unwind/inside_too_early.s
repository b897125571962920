# An interrupt would take the host's r15 for an instance.
# rejected: unwind: r15 holds the instance, but
entry f
        save r15
bad     say inside, 1
        mov r15, rdi
        say inside, 1
        test_trap_word done
done:   unset_instance
        ret
