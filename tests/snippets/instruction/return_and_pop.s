# It would leave the caller's rsp changed.
# rejected: instruction: this form
function f
bad     ret 8
good    ret
