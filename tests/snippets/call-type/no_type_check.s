# The callee could read registers that hold the host's data.
# rejected: call-type: has not been compared
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        find_entry TABLE, failed
good    check_type TYPE_VOID, failed
        call [rax]
failed: trap
