# The row of the function before would hold.
# rejected: unwind: does not start with an unwind row
function f
        reserve 8
        trap
function g
bad     note no_row
        ret
