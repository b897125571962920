# The test comes too late.
# rejected: transition: before the trap word
entry f, "i64 ->"
bad     mov [rdi+GLOBAL], rsi
        test_trap_word done, rdi
good    mov [rdi+GLOBAL], rsi
done:   ret
