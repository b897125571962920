# The host's memcpy would run backward.
# rejected: instruction: not on the allow-list
function f
bad     std
good    nop
        ret
