# The callee may change r10.
# rejected: callee-save: rbx does not hold
function f
        reserve 8
        mov r10, rbx
bad     call g
        mov rbx, r10
        release 8
        ret
function g, "->", 0
        ret
