# The old way to learn one's own address.
# rejected: call-type: not the start of a function
function f
        reserve 8
bad     call next
next:   release 8
        ret
