# The callee's promise is the caller's duty.
# rejected: stack: the call needs
function f, "->", 128
        reserve 8
        call g
        release 8
        ret
bad     function g, "->", 120
good    function g, "->", 112
        ret
