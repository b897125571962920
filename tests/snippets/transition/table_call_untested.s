# A module that says that it tests the trap word after table calls must do so.
# rejected: transition: the function returns before
declare tests_after_table_calls, 1
function f, "i32 ->", 1024
        sub rsp, 8
        say depth, 8
        mov eax, edi
        find_entry TABLE, failed
        check_type TYPE_VOID, failed
        call [rax]
good    cmp dword ptr [r15+TRAP], 0
good    jne failed
        add rsp, 8
        say depth, 0
        ret
        say depth, 8
failed: trap
