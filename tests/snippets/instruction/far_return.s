# It can switch to 32-bit mode.
# rejected: instruction: not on the allow-list
function f
bad     .byte 0xcb
good    ret
