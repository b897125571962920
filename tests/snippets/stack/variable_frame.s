# A frame has one size.
# rejected: stack: known distance
function f, "i32 ->"
        and edi, 0x70
bad     sub rsp, rdi
good    sub rax, rdi
        ret
