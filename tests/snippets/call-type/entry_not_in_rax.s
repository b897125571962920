# A trampoline would read its target through the guest's rax.
# rejected: call-type: rax does not hold
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        find_entry TABLE, failed
        check_type TYPE_VOID, failed
        mov rcx, rax
bad     mov eax, edi
        call [rcx]
failed: trap
