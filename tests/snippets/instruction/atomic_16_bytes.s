# Wasm's atomics have at most eight bytes.
# rejected: instruction: not on the allow-list
function f, "i64 ->"
        mov rax, rdi
bad     lock cmpxchg16b [r15]
good    lock cmpxchg [r15], rdi
        ret
