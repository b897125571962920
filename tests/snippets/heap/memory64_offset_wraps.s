# The offset is added after the check, and is too large for the guard.
# rejected: heap: no upper bound
declare only_memory64
function f, "i64 -> i32"
        mov rax, 1<<36
        mov rcx, 1<<63
good    add rdi, rcx
        cmp rdi, rax
        jae failed
bad     add rdi, rcx
        mov eax, [r15+rdi]
        ret
failed: trap
