# The callee's frame overwrites the red zone.
# rejected: callee-save: rbx does not hold
function f
        reserve 8
bad     mov [rsp-16], rbx
good    mov [rsp], rbx
        call g
bad     mov rbx, [rsp-16]
good    mov rbx, [rsp]
        release 8
        ret
function g, "->", 0
        ret
