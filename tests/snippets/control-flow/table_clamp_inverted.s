# The cmov takes the greater.
# rejected: control-flow: index may be
function f, "i32 ->"
        mov edx, 1
        cmp edi, edx
bad     cmova edx, edi
good    cmovb edx, edi
        lea rax, [rip+table]
        movsxd rcx, dword ptr [rax+rdx*4]
        add rax, rcx
        jmp rax
done:   ret
constants
table:  .long done-table, done-table
