# The zero-cost paper's arbitrary jump.
# rejected: control-flow: not a jump table's address
function f, "i64 ->"
bad     jmp rdi
        ret
