# The store begins in a global and ends in the runtime's fields.
# rejected: heap: may not write
function f, "v128 ->"
bad     movups [r15+GLOBAL+1], xmm0
good    movups [r15+GLOBAL], xmm0
        ret
