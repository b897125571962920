# The cached range may be that of a dead thread, whose stack was reused.
# rejected: uninitialized: reaches a branch
entry f
        set_instance
        save_limit
good    check_token
        check_low
        check_high
        publish_limit
        test_trap_word stopped
        end_entry
