# An instance whose reset failed has its trap word set and no tables, so the read would start at 0.
# rejected: transition: a table is read before
declare table_minimum, 1<<20
entry f, "-> i32"
        xor eax, eax
good    test_trap_word stopped, rdi
        mov rcx, [rdi+TABLE+TABLE_ENTRIES]
        add rcx, 0x400000
        mov eax, [rcx+ENTRY_HANDLE]
bad     test_trap_word stopped, rdi
stopped:
        ret
