# The same, by the other operand.
# rejected: stack: known distance
function f, "i64 ->"
bad     xchg rdi, rsp
good    xchg rdi, rax
        ret
