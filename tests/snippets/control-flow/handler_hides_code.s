# What only an exception reaches is checked like the rest.
# rejected: instruction: not on the allow-list
function f
        reserve 8
        call g
        catch handler
        trap
handler:
bad     syscall
        trap
function g, "->", 0
        ret
