# The caller would take whatever is in rax for a result.
# rejected: call-type: results are not this function's
function f, "-> i64"
        jmp g
bad     function g, "-> i32"
good    function g, "-> i64"
        xor eax, eax
        ret
