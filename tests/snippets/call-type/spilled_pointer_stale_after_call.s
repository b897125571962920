# The same for a pointer in the frame.
# rejected: call-type: since the last call
function f, "->", 1024
        reserve 8
        mov rax, [r15+TABLE+TABLE_ENTRIES]
        mov [rsp], rax
bad     call g
        mov eax, [r15]
        cmp rax, [r15+TABLE+TABLE_LENGTH]
        jae failed
        shl rax, 4
        add rax, [rsp]
        check_type TYPE_VOID, failed
        call [rax]
failed: trap
function g
        ret
