# An index below the table's minimum needs no check.
declare table_minimum, 4
function f, "->", 1024
        mov rax, [r15+TABLE+TABLE_ENTRIES]
        add rax, 3*16
        check_type TYPE_VOID, failed
        jmp [rax]
failed: trap
