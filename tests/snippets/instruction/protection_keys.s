# The keys are the host's.
# rejected: instruction: not on the allow-list
function f
bad     wrpkru
        ret
