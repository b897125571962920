# The length is not an index.
# rejected: call-type: not known to be that of a table entry
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        cmp rax, [r15+TABLE+TABLE_LENGTH]
bad     ja failed
good    jae failed
        shl rax, 4
        add rax, [r15+TABLE+TABLE_ENTRIES]
        check_type TYPE_VOID, failed
        call [rax]
failed: trap
