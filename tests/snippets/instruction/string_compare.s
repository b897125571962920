# This string instruction shares its mnemonic with a scalar comparison.
# rejected: instruction: not on the allow-list
function f, "f64 ->"
bad     .byte 0xa7
good    cmpsd xmm0, xmm0, 0
        ret
