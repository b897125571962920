# int3 would end the host with SIGTRAP. As padding that nothing reaches, it is harmless.
# rejected: instruction: not on the allow-list
function f
good    ret
        int3
        ret
