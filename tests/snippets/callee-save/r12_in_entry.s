# The host's registers matter most.
# rejected: callee-save: r12 does not hold
entry f
        test_trap_word done, rdi
bad     mov r12d, 1
good    mov r11d, 1
done:   ret
