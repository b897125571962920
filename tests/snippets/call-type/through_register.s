# The zero-cost paper's call of an arbitrary address.
# rejected: call-type: is a register
function f, "i64 ->"
        reserve 8
bad     call rdi
        release 8
        ret
