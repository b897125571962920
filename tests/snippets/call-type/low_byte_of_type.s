# Type ids have 32 bits.
# rejected: call-type: has not been compared
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        find_entry TABLE, failed
        mov ecx, [rax+ENTRY_TYPE]
bad     cmp cl, TYPE_VOID
good    cmp ecx, TYPE_VOID
        jne failed
        call [rax]
failed: trap
