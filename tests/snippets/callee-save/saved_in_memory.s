# The guest's memory is no place for the host's registers.
# rejected: uninitialized: the caller's value of rbx
function f
bad     mov [r15], rbx
good    mov [rsp-8], rbx
bad     mov rbx, [r15]
good    mov rbx, [rsp-8]
        ret
