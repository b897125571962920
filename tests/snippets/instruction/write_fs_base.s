# It would move the host's thread-locals.
# rejected: instruction: not on the allow-list
function f, "i64 ->"
bad     wrfsbase rdi
good    mov rax, rdi
        ret
