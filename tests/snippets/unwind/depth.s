# The runtime would take a word of the guest's for the return address.
# rejected: unwind: the frame has 16 bytes, but it has 8
function f
        sub rsp, 8
bad     say depth, 16
good    say depth, 8
        trap
