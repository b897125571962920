# The runtime would restore a limit of the guest's choice.
# rejected: unwind: the stack limit is 8 bytes below
function f, "i64 ->"
        push rdi
        say depth, 8
bad     say at_limit, 1
        trap
