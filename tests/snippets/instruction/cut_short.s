# The instruction's last bytes would be the next function's.
# rejected: instruction: run past the end
function f
bad     .byte 0xb8
        ret
function g
        ret
