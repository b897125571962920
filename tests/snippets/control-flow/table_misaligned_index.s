# Without the scale, the load straddles two entries.
# rejected: control-flow: not a jump table's address
function f, "i32 ->"
        and edi, 1
        lea rax, [rip+table]
bad     movsxd rcx, dword ptr [rax+rdi]
good    movsxd rcx, dword ptr [rax+rdi*4]
        add rax, rcx
        jmp rax
done:   ret
constants
table:  .long done-table, done-table
