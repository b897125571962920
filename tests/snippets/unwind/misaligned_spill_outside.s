# movaps faults on an address that is not a multiple of 16.
# rejected: unwind: can fault while r15
entry f
        test_trap_word done, rdi
bad     movaps [rsp-16], xmm0
good    movaps [rsp-24], xmm0
done:   ret
