# An index must keep the access among the writable fields.
# rejected: heap: below the memory
function f, "i32 ->"
bad     and edi, 0xfff
good    and edi, 0xf
        mov byte ptr [r15+rdi+GLOBAL], 0
        ret
