# Rows follow addresses, not the flow of control.
# rejected: unwind: the frame has 0 bytes
function f, "i32 ->"
        reserve 8
        test edi, edi
        jz cold
        release 8
        ret
good    say depth, 8
cold:   trap
