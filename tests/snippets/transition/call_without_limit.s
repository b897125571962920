# The callee's checks would use another stack's limit.
# rejected: transition: no stack limit is published
entry f
.if BAD
        set_instance
        test_trap_word done
        call g
done:   unset_instance
        ret
.else
        begin_entry
        call g
        end_entry
.endif
function g, "->", 0
        ret
