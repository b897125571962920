# The same at the other end.
# rejected: unwind: the frame has 8 bytes
function f
        reserve 8
        add rsp, 8
good    say depth, 0
        ret
