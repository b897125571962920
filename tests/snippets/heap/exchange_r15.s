# The second operand is written too.
# rejected: heap: only an entry may write r15
function f, "i64 ->"
bad     xchg [rsp-8], r15
good    xchg [rsp-8], rdi
        ret
