# The value comes back, but an interrupt in between would lose it.
# rejected: unwind: rbx is still in its own place
function f
        mov [rsp-8], rbx
good    say at_rbx, 1
        mov rax, rbx
        xor ebx, ebx
        mov rbx, rax
        ret
