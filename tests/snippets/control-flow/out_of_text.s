# The host's code is somewhere out there.
# rejected: control-flow: outside the function
function f
        .byte 0xe9
bad     .long -0x100000
good    .long 0
        ret
