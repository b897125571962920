# A trampoline would read its target through the guest's rax.
# rejected: call-type: rax does not hold
function f, "i64 ->"
        reserve 8
bad     mov rax, rdi
good    lea rax, [r15+IMPORT_VOID]
        mov rdi, r15
        call [r15+IMPORT_VOID]
        trap
