# The frame holds saved registers, so no index may run over it.
# rejected: stack: no fixed place
function f, "i32 ->"
        reserve 64
        and edi, 7
bad     mov [rsp+rdi*8], edi
good    mov [rsp+56], edi
        release 64
        ret
