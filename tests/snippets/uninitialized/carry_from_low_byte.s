# An undefined low byte spoils the sum's higher ones.
# rejected: uninitialized: reaches the result
function f, "i32 -> i32"
        mov eax, edi
        mov al, bl
bad     add eax, edi
good    xor eax, edi
        shr eax, 8
        ret
