# The guest must not run on after the host has raised a trap.
# rejected: transition: memory is used before
function f
        reserve 8
        call_slot IMPORT_VOID
bad     mov byte ptr [r15], 1
        test_trap_word raised
good    mov byte ptr [r15], 1
raised: trap
