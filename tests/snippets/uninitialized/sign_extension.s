# The sign comes from an undefined byte.
# rejected: uninitialized: reaches the result
function f, "i32 -> i32"
        mov al, dil
bad     movsx eax, ax
good    movsx eax, al
        shr eax, 16
        ret
