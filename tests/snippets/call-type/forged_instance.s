# The helper would take the guest's memory for a context.
# rejected: call-type: rdi does not hold
function f
        reserve 8
        xor esi, esi
        xor edx, edx
bad     lea rdi, [r15+4096]
good    mov rdi, r15
        lea rax, [r15+MEMORY_GROW]
        call [rax]
        trap
