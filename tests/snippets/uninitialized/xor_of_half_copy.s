# The copy has only the low half.
# rejected: uninitialized: reaches the result
function f, "-> i64"
bad     mov ecx, eax
good    mov rcx, rax
        xor rax, rcx
        ret
