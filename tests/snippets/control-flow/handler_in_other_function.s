# That function has another frame.
# rejected: control-flow: outside the function
function f
        reserve 8
        call g
bad     catch g
good    catch done
done:   release 8
        ret
function g, "->", 0
        ret
