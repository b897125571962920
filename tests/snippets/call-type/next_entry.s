# The displacement leads to an entry that was not checked.
# rejected: call-type: not read from a table entry
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        find_entry TABLE, failed
        check_type TYPE_VOID, failed
bad     call [rax+16]
good    call [rax]
failed: trap
