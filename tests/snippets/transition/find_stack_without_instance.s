# It finds the instance in r15.
# rejected: transition: r15 does not hold the instance
entry f
        save r15
good    mov r15, rdi
good    say inside, 1
        call [rdi+FIND_STACK]
        test_trap_word done, rdi
done:   unset_instance
        ret
