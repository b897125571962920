# A handler would run with an r15 of the guest's choice.
# rejected: unwind: r15 is 8 bytes below
function f, "i64 ->"
        push rdi
        say depth, 8
bad     say at_r15, 1
        trap
