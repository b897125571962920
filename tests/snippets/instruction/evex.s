# EVEX adds masks and more registers to the same mnemonics.
# rejected: instruction: not an allowed instruction
declare cpu, V3
function f
bad     vpaddd xmm0, xmm16, xmm16
good    vpaddd xmm0, xmm1, xmm1
        ret
