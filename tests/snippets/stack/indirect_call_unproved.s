# Any function in a table may use this much.
# rejected: stack: the call needs
bad     function f, "i32 ->", INDIRECT_CALL_STACK+8
good    function f, "i32 ->", INDIRECT_CALL_STACK+16
        reserve 8
        mov eax, edi
        find_entry TABLE, failed
        check_type TYPE_VOID, failed
        call [rax]
failed: trap
