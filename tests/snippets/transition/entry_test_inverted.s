# The body runs only after a trap.
# rejected: transition: before the trap word
entry f, "i64 ->"
        cmp dword ptr [rdi+TRAP], 0
bad     je done
good    jne done
        mov [rdi+GLOBAL], rsi
done:   ret
