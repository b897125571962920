# Either operand can be the result.
# rejected: heap: no upper bound
function f, "i64 i32 -> i32"
        xor eax, eax
        test esi, esi
bad     cmovz rax, rdi
good    cmovz eax, edi
        mov eax, [r15+rax]
        ret
