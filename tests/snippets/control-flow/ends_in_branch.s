# A branch has two successors.
# rejected: control-flow: runs off the end
function f, "i32 ->"
again:  test edi, edi
        jz again
good    ret
