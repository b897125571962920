# The guest chooses the distance.
# rejected: control-flow: not a jump table's address
function f, "i32 ->"
        and edi, 1
        lea rax, [rip+done]
        add rax, rdi
bad     jmp rax
done:   ret
