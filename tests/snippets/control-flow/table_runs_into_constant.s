# The index stays among the constants, but passes the table's end.
# rejected: control-flow: entry 2 of the jump table
function f, "i32 ->"
bad     and edi, 3
good    and edi, 1
        lea rax, [rip+table]
        movsxd rcx, dword ptr [rax+rdi*4]
        add rax, rcx
        jmp rax
done:   ret
constants
table:  .long done-table, done-table
        .double 1.5
