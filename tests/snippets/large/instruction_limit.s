# A function has a largest size.
# rejected: control-flow: 4194304 instructions
function f
bad     .fill 1<<22, 1, 0x90
good    .fill 1<<12, 1, 0x90
        ret
