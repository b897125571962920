# The guest can write whatever it likes to a global.
# rejected: heap: not a bounded offset
function f, "-> i32"
bad     mov rax, [r15+GLOBAL]
good    mov rax, r15
        mov eax, [rax]
        ret
