# A bound is paired with the pointer of its own time.
# rejected: call-type: since the last call
function f, "i32 ->", 1024
        save rbx
        mov ebx, edi
        cmp rbx, [r15+TABLE+TABLE_LENGTH]
        jae failed
bad     call g
        mov rax, rbx
        shl rax, 4
        add rax, [r15+TABLE+TABLE_ENTRIES]
        check_type TYPE_VOID, failed
        call [rax]
failed: trap
function g
        ret
