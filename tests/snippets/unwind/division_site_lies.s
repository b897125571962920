# A division can fail in two ways only.
# rejected: unwind: says "unreachable"
function f, "i32 ->"
        mov eax, 1
        xor edx, edx
bad     site UNREACHABLE
good    site DIVIDE_BY_ZERO
        div edi
        ret
