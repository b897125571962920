# The host may have unmasked floating-point exceptions.
# rejected: unwind: can fault while r15
entry f, "f64 ->"
        test_trap_word done, rdi
bad     divsd xmm0, xmm0
good    andpd xmm0, xmm0
done:   ret
