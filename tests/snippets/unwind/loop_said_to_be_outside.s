# The runtime would never interrupt it.
# rejected: unwind: r15 does not hold the instance, but
function f
bad     say inside, 0
again:  jmp again
