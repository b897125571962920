# rsp has one value at each instruction.
# rejected: stack: differs between the paths
function f, "i32 ->"
        test edi, edi
        jz join
        reserve 8
good    release 8
        say depth, 0
join:   ret
