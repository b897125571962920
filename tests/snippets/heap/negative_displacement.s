# The context lies just below.
# rejected: heap: below the memory
function f, "i32 ->"
        mov edi, edi
bad     mov dword ptr [r15+rdi-8], 0
good    mov dword ptr [r15+rdi+8], 0
        ret
