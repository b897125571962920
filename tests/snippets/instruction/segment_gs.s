# A segment adds a base of its own.
# rejected: instruction: prefix
function f, "-> i32"
bad     mov eax, gs:[r15]
good    mov eax, [r15]
        ret
