# A REX prefix before another prefix is ignored.
# rejected: instruction: prefix
function f
bad     .byte 0x48
        add ax, cx
        ret
