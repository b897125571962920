# It moves rsp by two bytes.
# rejected: instruction: this form
function f
bad     push ax
good    push rax
        say depth, 8
        release 8
        ret
