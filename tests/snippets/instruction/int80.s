# The 32-bit way into the kernel works from 64-bit code too.
# rejected: instruction: not on the allow-list
function f
bad     int 0x80
good    nop
        ret
