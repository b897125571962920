# Returning to the caller's caller breaks the bracketing of calls.
# rejected: stack: overlaps the return address
function f
good    push rax
good    say depth, 8
        pop rax
        say depth, 0
        ret
