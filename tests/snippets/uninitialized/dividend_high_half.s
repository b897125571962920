# The quotient overflows or not, by what is in edx.
# rejected: uninitialized: rdx are undefined
function f, "i32 ->"
        mov eax, 1
good    cdq
        site DIVIDE_BY_ZERO
        idiv edi
        ret
