# A few bits of an address are a leak too.
# rejected: uninitialized: reaches the result
function f, "-> i32"
        mov rax, r15
        shr rax, 40
bad     and eax, 1
good    and eax, 0
        ret
