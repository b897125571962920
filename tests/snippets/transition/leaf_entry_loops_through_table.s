# A cycle need not have a backward branch.
# rejected: transition: could miss an interrupt
entry f
        test_trap_word done, rdi
again:  lea rax, [rip+table]
        movsxd rcx, dword ptr [rax]
        add rax, rcx
        jmp rax
done:   ret
constants
table:
bad     .long again-table
good    .long done-table
