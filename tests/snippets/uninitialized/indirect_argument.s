# The type that was checked decides what is passed.
# rejected: uninitialized: reaches an argument
function f, "i32 ->", 1024
        reserve 8
        mov eax, edi
        find_entry TABLE, failed
bad     check_type TYPE_I64, failed
good    check_type TYPE_I32, failed
        call [rax]
failed: trap
