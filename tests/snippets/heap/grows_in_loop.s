# The first round is safe, and later ones are not.
# rejected: heap: no upper bound
function f
        xor eax, eax
again:  mov byte ptr [r15+rax], 0
bad     add rax, 0x1000
good    add eax, 0x1000
        jmp again
