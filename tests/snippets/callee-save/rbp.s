# There is no frame pointer, but rbp is the caller's all the same.
# rejected: callee-save: rbp does not hold
function f
good    save rbp
        mov rbp, rsp
good    restore rbp
        ret
