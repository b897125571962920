# Each value has its own slot.
# rejected: unwind: rbx is 16 bytes below
function f
        save rbx
        save r12
bad     .set at_rbx, 2
bad     say at_r12, 1
        trap
