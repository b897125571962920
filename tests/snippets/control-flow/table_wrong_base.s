# One table's entry is added to another's address.
# rejected: control-flow: not a jump table's address
function f, "i32 ->"
        and edi, 1
        lea rax, [rip+table]
        movsxd rcx, dword ptr [rax+rdi*4]
bad     lea rax, [rip+other]
        add rax, rcx
        jmp rax
done:   ret
constants
table:  .long done-table, done-table
other:  .long done-other
