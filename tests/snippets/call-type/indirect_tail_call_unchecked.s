# A tail call needs the same checks as a call.
# rejected: call-type: has not been compared
function f, "i32 ->", 1024
        mov eax, edi
        find_entry TABLE, failed
good    check_type TYPE_VOID, failed
        jmp [rax]
failed: trap
