# A shift folded into the address gives 35 bits (CVE-2023-26489).
# rejected: heap: the slot ends at
function f, "i32 -> i32"
        mov edi, edi
bad     mov eax, [r15+rdi*8]
good    shl edi, 3
good    mov eax, [r15+rdi]
        ret
