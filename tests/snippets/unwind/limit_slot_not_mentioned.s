# After a trap, the instance would seem to be running for good.
# rejected: unwind: the stack limit is still in its own place
entry f
        begin_entry
bad     say at_limit, 0
        trap
        end_entry
