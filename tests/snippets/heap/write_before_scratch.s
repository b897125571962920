# The store begins in a table's field.
# rejected: heap: may not write
function f
bad     mov word ptr [r15+SCRATCH-1], 0
good    mov word ptr [r15+SCRATCH], 0
        ret
