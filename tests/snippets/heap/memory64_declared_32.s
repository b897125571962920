# The metadata says that the second memory is small.
# rejected: heap: the slot ends at
bad     declare memory32
good    declare memory64
function f, "i64 -> i32"
        shl rdi, 28
        shr rdi, 28
        mov rax, 1<<36
        add rdi, rax
        mov eax, [r15+rdi]
        ret
