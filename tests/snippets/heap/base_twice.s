# Twice the base is outside the slot.
# rejected: heap: not a bounded offset
function f, "-> i32"
bad     mov eax, [r15+r15]
good    mov eax, [r15]
        ret
