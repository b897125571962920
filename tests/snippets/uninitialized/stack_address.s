# So is the stack's.
# rejected: uninitialized: rax holds an address in the stack
function f, "-> i64"
bad     lea rax, [rsp-8]
good    xor eax, eax
        ret
