# The first round's index is in range.
# rejected: control-flow: index may be
function f
        xor edx, edx
again:  lea rax, [rip+table]
        movsxd rcx, dword ptr [rax+rdx*4]
        add rax, rcx
        jmp rax
next:   add edx, 1
good    and edx, 1
        jmp again
constants
table:  .long next-table, next-table
