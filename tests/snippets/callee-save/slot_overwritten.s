# The saved value is lost while it is in the frame.
# rejected: callee-save: rbx does not hold
function f
        save rbx
        reserve 8
bad     mov byte ptr [rsp+8], 0
good    mov byte ptr [rsp+7], 0
        release 8
        restore rbx
        ret
