# All 64 bits are the guest's to choose.
# rejected: heap: no upper bound
function f, "i64 ->"
good    mov edi, edi
        mov byte ptr [r15+rdi], 0
        ret
