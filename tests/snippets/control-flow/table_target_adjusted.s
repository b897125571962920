# The target is changed after it is computed.
# rejected: control-flow: not a jump table's address
function f, "i32 ->"
        and edi, 1
        lea rax, [rip+table]
        movsxd rcx, dword ptr [rax+rdi*4]
        add rax, rcx
bad     add rax, 1
        jmp rax
done:   ret
constants
table:  .long done-table, done-table
