# The same, and it writes.
# rejected: instruction: this form
function f, "i64 ->"
bad     lock bts [r15], rdi
good    lock or [r15], rdi
        ret
