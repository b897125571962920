# The signature has fewer parameters than the code uses.
# rejected: uninitialized: rsi are undefined
bad     function f, "i32 ->"
good    function f, "i32 i32 ->"
        mov [r15], esi
        ret
