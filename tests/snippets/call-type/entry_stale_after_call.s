# The callee may have grown the table, and so moved it.
# rejected: call-type: since the last call
function f, "i32 ->", 1024
        save rbx
        mov eax, edi
        find_entry TABLE, failed
        check_type TYPE_VOID, failed
        mov rbx, rax
bad     call g
        mov rax, rbx
        call [rax]
failed: trap
function g
        ret
