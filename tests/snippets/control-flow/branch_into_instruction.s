# The jump skips a prefix, and so changes the width.
# rejected: control-flow: inside an instruction
function f, "i32 ->"
        test edi, edi
bad     jz wide+1
good    jz wide
wide:   mov rax, rdi
        ret
