# Which byte changes tells the guest the value.
# rejected: uninitialized: reaches an address
function f, "i32 ->"
bad     movzx eax, bl
good    movzx eax, dil
        mov byte ptr [r15+rax], 1
        ret
