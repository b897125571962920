# And in half a stack word.
# rejected: uninitialized: bytes 4 to 7 of rax
entry f, "i32 i32 i32 i32 i32 i32 -> i64"
        xor eax, eax
        test_trap_word done, rdi
bad     mov rax, [rsp+8]
good    mov eax, [rsp+8]
done:   ret
