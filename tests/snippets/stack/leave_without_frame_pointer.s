# rbp is whatever the caller had in it.
# rejected: stack: known distance
function f
        save rbp
good    mov rbp, rsp
        leave
        .set depth, 0
        say at_rbp, 0
        ret
