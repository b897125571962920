# cmov may leave its destination as it was.
# rejected: uninitialized: reaches the result
function f, "i32 -> i32"
good    xor eax, eax
        test edi, edi
        cmovz eax, edi
        ret
