# An entry would take a guest's number for its instance.
# rejected: call-type: is an entry
function f
        reserve 8
        call g
        release 8
        ret
bad     entry g
good    function g, "->", 0
        test_trap_word done
done:   ret
