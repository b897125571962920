# The tables say nothing that was not checked.
# rejected: unwind: lies in no function
function f
        ret
constants
bad     row
        .long 0
