# Constants are executable bytes of the guest's choice.
# rejected: control-flow: outside the function
function f
bad     jmp value
        ret
constants
value:  .byte 0x0f, 0x05
