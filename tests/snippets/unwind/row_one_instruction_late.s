# An interrupt can come at any instruction.
# rejected: unwind: the frame has 0 bytes
function f
        sub rsp, 8
bad     nop
        say depth, 8
        trap
