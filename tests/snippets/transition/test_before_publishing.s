# An interrupt between the two would find no thread, and never be seen.
# rejected: transition: the code calls while
entry f
        set_instance
        save_limit
bad     test_trap_word stopped
        check_token
        check_low
        check_high
        publish_limit
good    test_trap_word stopped
        call g
        end_entry
function g, "->", 0
        ret
