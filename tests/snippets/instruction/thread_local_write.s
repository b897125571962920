# The token is never written.
# rejected: instruction: prefix
entry f
        test_trap_word done, rdi
        mov rax, [rdi+TOKEN_OFFSET]
        xor ecx, ecx
bad     mov fs:[rax], rcx
good    mov rcx, fs:[rax]
done:   ret
