# An exchange writes.
# rejected: heap: may not write
function f, "i32 ->"
bad     xchg [r15+TRAP], edi
good    xchg [r15+GLOBAL], edi
        ret
