# A call that throws returns nothing.
# rejected: uninitialized: reaches the result
function f, "-> i32"
        reserve 8
        call g
        catch handler
        jmp done
handler:
good    xor eax, eax
done:   release 8
        ret
function g, "-> i32", 0
        trap
