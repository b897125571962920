# An entry's first argument is no guest value.
# rejected: uninitialized: rdi holds an address in the instance
entry f, "i64 ->"
        test_trap_word done, rdi
bad     mov [rdi+SCRATCH], rdi
good    mov [rdi+SCRATCH], rsi
done:   ret
