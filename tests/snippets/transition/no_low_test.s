# rsp may be below the limit already.
# rejected: transition: the new stack limit
entry f
        set_instance
        save_limit
        check_token
good    check_low
        check_high
        publish_limit
        test_trap_word stopped
        end_entry
