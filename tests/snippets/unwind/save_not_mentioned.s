# The same if the row names no slot.
# rejected: unwind: r12 is still in its own place
function f
        push r12
        say depth, 8
good    say at_r12, 1
        xor r12d, r12d
        trap
