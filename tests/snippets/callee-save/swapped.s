# Both values come back, in the wrong places.
# rejected: callee-save: holds the caller's value of
function f
        save rbx
        save r12
bad     restore rbx
        restore r12
good    restore rbx
        ret
