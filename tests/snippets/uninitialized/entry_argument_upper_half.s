# The host passes an i32 in half a register.
# rejected: uninitialized: bytes 4 to 7 of rsi
entry f, "i32 ->"
        test_trap_word done, rdi
bad     mov [rdi+GLOBAL], rsi
good    mov [rdi+GLOBAL], esi
done:   ret
