# The whole width counts, to the byte.
# rejected: heap: the slot ends at
function f, "i32 -> i32"
        mov edi, edi
bad     mov eax, [r15+rdi+GUARD_SIZE-2]
good    mov eax, [r15+rdi+GUARD_SIZE-3]
        ret
