# A table is not a way to make tail calls.
# rejected: control-flow: outside the function
function g
        ret
function f, "i32 ->"
        and edi, 1
        lea rax, [rip+table]
        movsxd rcx, dword ptr [rax+rdi*4]
        add rax, rcx
        jmp rax
done:   ret
constants
table:  .long done-table
bad     .long g-table
good    .long done-table
