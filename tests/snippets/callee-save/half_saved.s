# Only a whole copy keeps the value.
# rejected: callee-save: rbx does not hold
function f
        reserve 8
bad     mov [rsp], ebx
good    mov [rsp], rbx
        say at_rbx, 1
        xor ebx, ebx
        mov rbx, [rsp]
        say at_rbx, 0
        release 8
        ret
