# One entry is checked and another called.
# rejected: call-type: has not been compared
function f, "i32 i32 ->", 1024
        reserve 8
        mov eax, edi
        find_entry TABLE, failed
        mov rcx, rax
        mov eax, esi
        find_entry TABLE, failed
bad     cmp dword ptr [rcx+ENTRY_TYPE], TYPE_VOID
good    cmp dword ptr [rax+ENTRY_TYPE], TYPE_VOID
        jne failed
        call [rax]
failed: trap
