# Which of two constants is chosen is a bit of the host's.
# rejected: uninitialized: reaches the result
function f, "i32 -> i32"
        mov eax, 0
        mov ecx, 1
bad     test ebx, ebx
good    test edi, edi
        cmovz eax, ecx
        ret
