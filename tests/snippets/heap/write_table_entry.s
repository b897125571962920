# The guest could change a function's type.
# rejected: heap: may not write
function f, "i32 ->"
        mov eax, edi
        find_entry TABLE, failed
bad     mov [rax+ENTRY_TYPE], edi
good    cmp [rax+ENTRY_TYPE], edi
        ret
failed: trap
