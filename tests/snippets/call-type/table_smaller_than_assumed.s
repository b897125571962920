# The code takes the table's size from the metadata, which promises less.
# rejected: call-type: not known to be that of a table entry
bad     declare table_minimum, 7
good    declare table_minimum, 8
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        cmp eax, 8
        jae failed
        shl rax, 4
        add rax, [r15+TABLE+TABLE_ENTRIES]
        check_type TYPE_VOID, failed
        call [rax]
failed: trap
