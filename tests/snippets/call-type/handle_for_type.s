# The wrong field is compared.
# rejected: call-type: has not been compared
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        find_entry TABLE, failed
bad     mov ecx, [rax+ENTRY_HANDLE]
good    mov ecx, [rax+ENTRY_TYPE]
        cmp ecx, TYPE_VOID
        jne failed
        call [rax]
failed: trap
