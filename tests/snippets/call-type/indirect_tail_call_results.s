# The same through a table.
# rejected: call-type: results are not this function's
function f, "i32 -> i32", 1024
        mov eax, edi
        find_entry TABLE, failed
bad     check_type TYPE_VOID, failed
good    check_type TYPE_I32, failed
        jmp [rax]
failed: trap
