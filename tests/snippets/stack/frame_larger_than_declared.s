# The metadata understates what the callers must prove.
# rejected: stack: prove only 64
bad     function f, "->", 64
good    function f, "->", 72
        reserve 72
        release 72
        ret
