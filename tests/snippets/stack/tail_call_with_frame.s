# The callee would return through this frame's contents.
# rejected: stack: still 8 bytes
function f
        reserve 8
good    release 8
        jmp g
function g, "->", 0
        ret
