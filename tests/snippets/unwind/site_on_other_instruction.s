# Each site is a real one.
# rejected: unwind: not at the start of a ud2
function f
bad     site
        nop
        ret
