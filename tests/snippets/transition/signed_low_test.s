# The range's ends are unsigned.
# rejected: uninitialized: reaches a branch
entry f
        set_instance
        save_limit
        check_token
        cmp rsp, [r15+CACHED_LOW]
bad     jl find
good    jb find
        check_high
        publish_limit
        test_trap_word stopped
        end_entry
