# The same at an entry.
# rejected: uninitialized: since the function's start
function f
good    xor eax, eax
        jc done
done:   ret
