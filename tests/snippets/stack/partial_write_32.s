# A 32-bit write drops the upper half of rsp (NaCl 1585).
# rejected: stack: known distance
function f
bad     sub esp, 8
good    sub rsp, 8
        say depth, 8
        release 8
        ret
