# The fault handler finds the instance in r15.
# rejected: unwind: can fault while r15
entry f
good    set_instance
        test_trap_word done, rdi
        mov eax, [rdi+16]
done:
good    unset_instance
        ret
