# Half an entry on, the type and handle are taken for code.
# rejected: call-type: not known to be that of a table entry
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        cmp rax, [r15+TABLE+TABLE_LENGTH]
        jae failed
bad     shl rax, 3
good    shl rax, 4
        add rax, [r15+TABLE+TABLE_ENTRIES]
        check_type TYPE_VOID, failed
        call [rax]
failed: trap
