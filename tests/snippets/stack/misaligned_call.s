# The host's code relies on the alignment.
# rejected: stack: multiple of 16
function f
bad     reserve 16
good    reserve 8
        call_slot IMPORT_VOID
        test_trap_word raised
        trap
raised: trap
