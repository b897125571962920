# Nothing would test the trap word afterwards.
# rejected: transition: tail call to the host
function f
        mov rdi, r15
        lea rax, [r15+IMPORT_VOID]
bad     jmp [rax]
        ret
