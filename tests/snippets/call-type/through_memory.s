# The guest writes its memory.
# rejected: call-type: not read from a table entry
function f
        reserve 8
bad     call [r15]
        release 8
        ret
