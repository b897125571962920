# The upper halves are not modelled.
# rejected: instruction: this form
declare cpu, V3
function f
        vpxor xmm0, xmm0, xmm0
bad     vmovdqu [r15], ymm0
good    vmovdqu [r15], xmm0
        ret
