# Nor call the host again.
# rejected: transition: the code calls while
function f
        reserve 8
        call_slot IMPORT_VOID
good    test_trap_word raised
        call_slot IMPORT_VOID
raised: trap
