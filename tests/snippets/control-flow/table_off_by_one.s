# The comparison lets the length itself through.
# rejected: control-flow: index may be 2
function f, "i32 ->"
        mov edi, edi
        cmp edi, 2
bad     ja done
good    jae done
        lea rax, [rip+table]
        movsxd rcx, dword ptr [rax+rdi*4]
        add rax, rcx
        jmp rax
done:   ret
constants
table:  .long done-table, done-table
