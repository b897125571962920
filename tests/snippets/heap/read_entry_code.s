# Only the type and the handle are data.
# rejected: heap: of a table entry
function f, "i32 -> i32"
        mov eax, edi
        find_entry TABLE, failed
bad     mov eax, [rax+ENTRY_CODE]
good    mov eax, [rax+ENTRY_HANDLE]
        ret
failed: trap
