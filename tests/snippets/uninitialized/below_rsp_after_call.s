# The callee's frame was there.
# rejected: uninitialized: reaches the result
function f, "i32 -> i32"
        reserve 8
bad     mov [rsp-32], edi
good    mov [rsp], edi
        call g
bad     mov eax, [rsp-32]
good    mov eax, [rsp]
        release 8
        ret
function g, "->", 0
        ret
