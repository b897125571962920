# One bit for each comparison.
# rejected: uninitialized: reaches a branch
function f, "i64 ->"
bad     cmp r15, rdi
good    cmp rdi, 1
        jb done
done:   ret
