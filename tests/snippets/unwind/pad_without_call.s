# Each landing pad belongs to a call.
# rejected: unwind: where no call returns
function f
        reserve 8
        call g
bad     nop
        catch handler
handler:
        trap
function g, "->", 0
        ret
