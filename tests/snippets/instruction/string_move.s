# This string instruction shares its mnemonic with a scalar move.
# rejected: instruction: not on the allow-list
function f, "f64 ->"
bad     .byte 0xa5
good    movsd xmm1, xmm0
        ret
