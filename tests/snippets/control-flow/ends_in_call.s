# The verifier does not believe that a callee never returns.
# rejected: control-flow: runs off the end
function f
        reserve 8
        xor esi, esi
        call_slot THROW
good    trap
