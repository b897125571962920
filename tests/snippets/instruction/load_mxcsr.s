# The rounding mode is the host's.
# rejected: instruction: not on the allow-list
function f
bad     ldmxcsr [r15]
good    movss xmm0, [r15]
        ret
