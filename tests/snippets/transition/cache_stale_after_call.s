# A nested entry on another stack may have refilled the cache.
# rejected: transition: the new stack limit
entry f
        begin_entry
        check_token
        check_low
        check_high
bad     call g
        mov rax, [r15+CACHED_LIMIT]
        mov [r15+STACK_LIMIT], rax
        end_entry
function g, "->", 0
        ret
