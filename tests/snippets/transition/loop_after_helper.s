# An interrupt during the helper only sets the trap word.
# rejected: transition: could miss an interrupt
function f
        reserve 8
        xor esi, esi
        xor edx, edx
        call_slot MEMORY_GROW
good    test_trap_word raised
again:  jmp again
raised: trap
