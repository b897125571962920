# After a trap, the host's rbx would be a value of the guest's.
# rejected: unwind: rbx is 16 bytes below
function f, "i64 ->"
        save rbx
        push rdi
        .set depth, 16
bad     say at_rbx, 2
good    say at_rbx, 1
        trap
