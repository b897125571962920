# The same by a jump.
# rejected: call-type: is an entry
function f
        jmp g
bad     entry g
good    function g, "->", 0
        test_trap_word done
done:   ret
