# AMD pops only two bytes of the return address.
# rejected: instruction: no prefix
function f
bad     .byte 0x66
        ret
