# A scalar's load is folded into an instruction that reads 16 bytes (CVE-2026-24116).
# rejected: heap: the slot ends at
function f, "i32 f64 -> f64"
        mov edi, edi
bad     andpd xmm0, [r15+rdi+GUARD_SIZE-8]
good    movsd xmm1, [r15+rdi+GUARD_SIZE-8]
good    andpd xmm0, xmm1
        ret
