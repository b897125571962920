# The host's data takes three rounds to arrive.
# rejected: uninitialized: reaches memory
function f
        xor eax, eax
        xor ecx, ecx
        xor edx, edx
good    xor esi, esi
again:  mov [r15], eax
        mov eax, ecx
        mov ecx, edx
        mov edx, esi
        jmp again
