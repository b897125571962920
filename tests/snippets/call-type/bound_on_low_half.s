# A 64-bit table's index needs a 64-bit comparison.
# rejected: call-type: not known to be that of a table entry
function f, "i64 ->", 1024
        reserve 8
        mov rax, rdi
bad     cmp eax, [r15+TABLE+TABLE_LENGTH]
good    cmp rax, [r15+TABLE+TABLE_LENGTH]
        jae failed
        shl rax, 4
        add rax, [r15+TABLE+TABLE_ENTRIES]
        check_type TYPE_VOID, failed
        call [rax]
failed: trap
