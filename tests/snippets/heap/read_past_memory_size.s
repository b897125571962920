# The next field is a host address.
# rejected: heap: may not read
function f, "-> v128"
bad     movups xmm0, [r15+FIRST_MEMORY_SIZE]
good    movq xmm0, [r15+FIRST_MEMORY_SIZE]
        ret
