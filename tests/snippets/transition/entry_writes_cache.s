# Only the runtime fills the cache.
# rejected: transition: whole stack limit
entry f
        test_trap_word done, rdi
bad     mov qword ptr [rdi+CACHED_LIMIT], 0
good    mov qword ptr [rdi+GLOBAL], 0
done:   ret
