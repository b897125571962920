# Nothing tells the runtime which thread to stop.
# rejected: transition: could miss an interrupt
entry f, "i32 ->"
        test_trap_word done, rdi
again:  dec esi
bad     jnz again
good    jnz done
done:   ret
