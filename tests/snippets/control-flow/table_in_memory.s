# The guest writes its memory.
# rejected: control-flow: not a jump table's address
function f
        lea rax, [rip+table]
bad     movsxd rcx, dword ptr [r15]
good    movsxd rcx, dword ptr [rax]
        add rax, rcx
        jmp rax
done:   ret
constants
table:  .long done-table
