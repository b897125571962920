# The same for a tail call, which reuses the return address.
# rejected: stack: the tail call needs
function f, "->", 128
        jmp g
bad     function g, "->", 136
good    function g, "->", 128
        ret
