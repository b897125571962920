# The test is there, but both outcomes go on.
# rejected: transition: the function returns before
function f
        reserve 8
        call_slot IMPORT_VOID
bad     test_trap_word done
good    test_trap_word raised
done:   release 8
        ret
        say depth, 8
raised: trap
