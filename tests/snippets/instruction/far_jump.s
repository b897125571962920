# It can switch to 32-bit mode.
# rejected: instruction: this form
function f
bad     jmp fword ptr [r15]
        ret
