# The sum of two 32-bit numbers has 33 bits.
# rejected: heap: the slot ends at
function f, "i32 i32 -> i32"
        mov edi, edi
        mov esi, esi
bad     add rdi, rsi
good    add edi, esi
        mov eax, [r15+rdi]
        ret
