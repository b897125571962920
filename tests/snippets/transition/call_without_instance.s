# The callee would use the host's r15 as its memory.
# rejected: transition: r15 does not hold the instance
entry f
        begin_entry
bad     mov r15, [rsp+16]
        call g
        end_entry
function g, "->", 0
        ret
