# After a trap, no entry runs.
# rejected: transition: without testing the trap word
entry f, "i32 i32 -> i32"
        xor eax, eax
good    test_trap_word done, rdi
        lea eax, [rsi+rdx]
done:   ret
