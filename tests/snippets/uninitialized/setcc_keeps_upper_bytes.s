# setcc writes one byte.
# rejected: uninitialized: bytes 1 to 3 of rax
function f, "i32 -> i32"
        test edi, edi
        sete al
good    and eax, 1
        ret
