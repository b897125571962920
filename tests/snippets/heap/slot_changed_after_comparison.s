# The same for a value in the frame.
# rejected: heap: no upper bound
function f, "i64 i64 -> i32"
        mov [rsp-8], rdi
        cmp qword ptr [rsp-8], 100
bad     mov [rsp-8], rsi
        jae failed
        mov rax, [rsp-8]
        mov eax, [r15+rax]
        ret
failed: trap
