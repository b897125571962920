# The value that is tested is an old one.
# rejected: transition: the function returns before
function f
        save rbx
bad     mov ebx, [r15+TRAP]
        call_slot IMPORT_VOID
good    mov ebx, [r15+TRAP]
        test ebx, ebx
        jnz raised
        restore rbx
        ret
        .set at_rbx, 1
        say depth, 8
raised: trap
