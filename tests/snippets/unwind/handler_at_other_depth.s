# The handler gets the frame of the call.
# rejected: stack: differs between the paths
function f
        reserve 8
        call g
bad     catch late
good    catch early
early:  release 8
late:   ret
function g, "->", 0
        ret
