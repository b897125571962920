# What only a table's last entry reaches is checked like the rest.
# rejected: instruction: not on the allow-list
function f, "i32 ->"
        and edi, 1
        lea rax, [rip+table]
        movsxd rcx, dword ptr [rax+rdi*4]
        add rax, rcx
        jmp rax
rare:
bad     syscall
done:   ret
constants
table:  .long done-table, rare-table
