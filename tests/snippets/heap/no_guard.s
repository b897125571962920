# Without a guard, only a single byte is safe at any index.
# rejected: heap: the slot ends at
declare guard, 0
function f, "i32 ->"
        mov edi, edi
bad     mov word ptr [r15+rdi], 0
good    mov byte ptr [r15+rdi], 0
        ret
