# The slot's address is the host's secret.
# rejected: uninitialized: r15 holds an address in the instance
function f
bad     mov [r15], r15
good    mov [rsp-8], r15
        ret
