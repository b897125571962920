# Nor may it make a tail call through a table, after which nothing would test the word.
# rejected: transition: nothing would test the trap word
bad     declare tests_after_table_calls, 1
function f, "i32 ->", 1024
        mov eax, edi
        find_entry TABLE, failed
        check_type TYPE_VOID, failed
        jmp [rax]
failed: trap
