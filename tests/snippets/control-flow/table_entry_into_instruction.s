# Every entry that the index can reach is checked.
# rejected: control-flow: entry 1 of the jump table
function f, "i32 ->"
        and edi, 1
        lea rax, [rip+table]
        movsxd rcx, dword ptr [rax+rdi*4]
        add rax, rcx
        jmp rax
done:   mov eax, 0xc3050f
        ret
constants
table:  .long done-table
bad     .long done+1-table
good    .long done-table
