# The call is made when the types differ.
# rejected: call-type: has not been compared
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        find_entry TABLE, failed
        cmp dword ptr [rax+ENTRY_TYPE], TYPE_VOID
bad     je failed
good    jne failed
        call [rax]
failed: trap
