# The zero-cost paper's first condition on the frame.
# rejected: stack: overlaps the return address
function f, "i64 ->"
        reserve 8
bad     mov [rsp+8], rdi
good    mov [rsp], rdi
        release 8
        ret
