# The comparison's outcome may only decide a trap.
# rejected: uninitialized: reaches the result
function f, "i64 -> i32"
        xor eax, eax
bad     cmp rsp, [r15+STACK_LIMIT]
good    cmp rdi, 1
        setl al
        ret
