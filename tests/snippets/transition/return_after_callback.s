# The caller assumes that nothing was raised.
# rejected: transition: the function returns before
function f
        reserve 8
        call_slot IMPORT_VOID
good    test_trap_word raised
        release 8
        ret
        say depth, 8
raised: trap
