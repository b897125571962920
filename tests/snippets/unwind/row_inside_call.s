# The runtime looks a call up by its last byte.
# rejected: unwind: starts inside this instruction
function f
        reserve 8
bad     .set depth, 0
bad     row 4
        call g
        say depth, 8
        trap
function g, "->", 0
        trap
