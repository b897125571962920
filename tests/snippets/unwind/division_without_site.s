# The same for a division.
# rejected: unwind: no trap site
function f, "i32 ->"
        mov eax, 1
        xor edx, edx
good    site DIVIDE_BY_ZERO
        div edi
        ret
