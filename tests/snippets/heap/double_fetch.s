# Another thread can change shared memory between the check and the use.
# rejected: heap: no upper bound
function f, "-> i32"
        mov rax, [r15]
        cmp rax, 100
        jae failed
bad     mov rax, [r15]
        mov eax, [r15+rax]
        ret
failed: trap
