# A guest's number is no address.
# rejected: heap: not a bounded offset
function f, "i32 -> i32"
        mov edi, edi
bad     mov eax, [rdi]
good    mov eax, [r15+rdi]
        ret
