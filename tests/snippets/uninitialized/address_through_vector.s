# A detour does not launder it.
# rejected: uninitialized: reaches memory
function f, "i64 ->"
bad     movq xmm0, r15
good    movq xmm0, rdi
        pshufd xmm0, xmm0, 0x4e
        movhps [r15], xmm0
        ret
