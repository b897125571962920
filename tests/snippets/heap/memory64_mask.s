# The mask is one bit wider than the memory's span.
# rejected: heap: the slot ends at
declare only_memory64
function f, "i64 -> i32"
bad     mov rax, (1<<37)-1
good    mov rax, (1<<36)-1
        and rdi, rax
        mov eax, [r15+rdi]
        ret
