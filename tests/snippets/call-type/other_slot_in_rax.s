# The trampoline would call an import of another signature.
# rejected: call-type: rax does not hold
function f
        reserve 8
bad     lea rax, [r15+IMPORT_I64]
good    lea rax, [r15+IMPORT_VOID]
        mov rdi, r15
        call [r15+IMPORT_VOID]
        trap
