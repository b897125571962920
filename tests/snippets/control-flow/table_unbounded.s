# Nothing bounds the index.
# rejected: control-flow: index may be 4294967295
function f, "i32 ->"
bad     mov edi, edi
good    and edi, 1
        lea rax, [rip+table]
        movsxd rcx, dword ptr [rax+rdi*4]
        add rax, rcx
        jmp rax
done:   ret
constants
table:  .long done-table, done-table
