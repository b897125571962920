# It sets the direction, alignment-check and trap flags.
# rejected: instruction: not on the allow-list
function f
        push 0
        say depth, 8
bad     popfq
good    pop rax
        say depth, 0
        ret
