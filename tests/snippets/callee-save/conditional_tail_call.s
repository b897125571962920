# The same on a branch.
# rejected: callee-save: r12 does not hold
function f, "i32 ->"
        mov [rsp-8], r12
        say at_r12, 1
        mov r12d, edi
        test edi, edi
bad     jz g
        mov r12, [rsp-8]
        say at_r12, 0
good    jz g
        ret
function g, "->", 0
        ret
