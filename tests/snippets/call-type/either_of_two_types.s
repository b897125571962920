# Two paths check for different signatures.
# rejected: call-type: has not been compared
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        find_entry TABLE, failed
        cmp dword ptr [rax+ENTRY_TYPE], TYPE_I32
        je checked
bad     check_type TYPE_VOID, failed
good    check_type TYPE_I32, failed
checked:
        call [rax]
failed: trap
