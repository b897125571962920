# The guest sets its globals.
# rejected: transition: before the trap word
entry f, "i64 ->"
bad     cmp dword ptr [rdi+GLOBAL], 0
good    cmp dword ptr [rdi+TRAP], 0
        jne done
        mov [rdi+GLOBAL], rsi
done:   ret
