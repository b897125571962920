# The guest has only the clocks that it is given.
# rejected: instruction: not on the allow-list
function f, "-> i32"
bad     rdtsc
good    xor eax, eax
        ret
