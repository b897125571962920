# The fast path is taken when it should not be.
# rejected: transition: the new stack limit
entry f
        set_instance
        save_limit
        check_token
        cmp rsp, [r15+CACHED_LOW]
bad     jae find
good    jb find
        check_high
        publish_limit
        test_trap_word stopped
        end_entry
