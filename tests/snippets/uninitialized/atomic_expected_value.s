# Whether the exchange happens tells the guest what rax holds.
# rejected: uninitialized: atomic comparison
function f, "i32 ->"
good    mov eax, edi
        lock cmpxchg [r15], edi
        ret
