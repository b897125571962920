# The caller's frame would become this one's.
# rejected: stack: rises above
function f
        reserve 8
bad     add rsp, 16
good    release 8
        ret
