# The index is changed after its check.
# rejected: call-type: not known to be that of a table entry
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        cmp rax, [r15+TABLE+TABLE_LENGTH]
        jae failed
        sbb r11, r11
bad     or rax, r11
good    and rax, r11
        shl rax, 4
        add rax, [r15+TABLE+TABLE_ENTRIES]
        check_type TYPE_VOID, failed
        call [rax]
failed: trap
