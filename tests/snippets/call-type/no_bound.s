# Any index reaches any address.
# rejected: call-type: not known to be that of a table entry
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
good    cmp rax, [r15+TABLE+TABLE_LENGTH]
good    jae failed
        shl rax, 4
        add rax, [r15+TABLE+TABLE_ENTRIES]
        check_type TYPE_VOID, failed
        call [rax]
failed: trap
