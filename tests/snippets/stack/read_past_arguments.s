# The signature has one stack argument, and the code reads a second.
# rejected: stack: caller's frame
bad     entry f, "i64 i64 i64 i64 i64 i64 -> i64"
good    entry f, "i64 i64 i64 i64 i64 i64 i64 -> i64"
        xor eax, eax
        test_trap_word done, rdi
        mov rax, [rsp+16]
done:   ret
