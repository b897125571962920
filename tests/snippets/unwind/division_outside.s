# The same for a division.
# rejected: unwind: can fault while r15
entry f, "i32 ->"
good    set_instance
        test_trap_word done, rdi
        mov eax, 1
        xor edx, edx
        site DIVIDE_BY_ZERO
        div esi
done:
good    unset_instance
        ret
