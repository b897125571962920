# A read-modify-write stores too.
# rejected: uninitialized: reaches memory
function f, "i32 ->"
bad     lock add [r15], rdi
good    lock add [r15], edi
        ret
