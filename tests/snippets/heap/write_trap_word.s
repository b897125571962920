# The guest could clear an interrupt.
# rejected: heap: may not write
function f
bad     mov dword ptr [r15+TRAP], 0
good    mov dword ptr [r15+GLOBAL], 0
        ret
