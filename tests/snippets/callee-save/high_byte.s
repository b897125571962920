# bh is a part of rbx.
# rejected: callee-save: rbx does not hold
function f
bad     mov bh, 1
good    mov ch, 1
        ret
