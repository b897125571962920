# That id stands for every signature that the module lacks.
# rejected: call-type: has not been compared
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        find_entry TABLE, failed
bad     check_type FOREIGN_TYPE, failed
good    check_type TYPE_VOID, failed
        call [rax]
failed: trap
