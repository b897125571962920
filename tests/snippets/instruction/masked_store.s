# It stores through rdi, which it does not name.
# rejected: instruction: not on the allow-list
function f, "v128 ->"
bad     maskmovdqu xmm0, xmm0
good    movdqu [r15], xmm0
        ret
