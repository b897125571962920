# The slot does not hold the value yet.
# rejected: unwind: rbx is 8 bytes below
function f
        reserve 8
bad     say at_rbx, 1
        mov [rsp], rbx
        say at_rbx, 1
        trap
