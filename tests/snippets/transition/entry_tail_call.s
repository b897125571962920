# A tail call gives r15 back first.
# rejected: transition: the code calls while
entry f
        test_trap_word done, rdi
bad     jmp g
done:   ret
function g, "->", 0
        ret
