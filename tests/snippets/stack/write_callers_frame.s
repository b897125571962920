# The caller's saved registers are there.
# rejected: stack: caller's frame
function f, "i64 ->"
bad     mov [rsp+8], rdi
good    mov [rsp-8], rdi
        ret
