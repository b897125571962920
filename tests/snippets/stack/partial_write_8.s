# An 8-bit write moves rsp by an unknown amount (NaCl 1585).
# rejected: stack: known distance
function f
bad     mov spl, 0
good    mov sil, 0
        ret
