# Whether it traps tells the guest something.
# rejected: uninitialized: reaches a division
function f, "i32 ->"
        mov eax, 1
        xor edx, edx
        site DIVIDE_BY_ZERO
bad     div ecx
good    div edi
        ret
