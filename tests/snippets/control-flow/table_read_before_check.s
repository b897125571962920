# The load comes before the bound is checked, as in VeriWasm's tests.
# rejected: control-flow: index may be
function f, "i32 ->"
        mov edi, edi
        lea rax, [rip+table]
bad     movsxd rcx, dword ptr [rax+rdi*4]
        cmp edi, 2
        jae done
good    movsxd rcx, dword ptr [rax+rdi*4]
        add rax, rcx
        jmp rax
done:   ret
constants
table:  .long done-table, done-table
