# The thread may be on a fiber's stack, far above the limit.
# rejected: transition: the new stack limit
entry f
        set_instance
        save_limit
        check_token
        check_low
good    check_high
        publish_limit
        test_trap_word stopped
        end_entry
