# The guest's memory is no stack.
# rejected: stack: known distance
function f
bad     mov rsp, r15
good    mov rsp, rsp
        ret
