# An entry may read its token, and not the thread-local next to it.
# rejected: instruction: fs prefix
entry f
        test_trap_word done, rdi
        mov rax, [rdi+TOKEN_OFFSET]
bad     mov rax, fs:[rax+8]
good    mov rax, fs:[rax]
done:   ret
