# It is a part of the entry protocol.
# rejected: transition: only an entry may call
function f
        reserve 8
bad     call [r15+FIND_STACK]
        trap
