# Nor is a constant.
# rejected: heap: not a bounded offset
function f
bad     mov dword ptr ds:[0x400000], 0
good    mov dword ptr [r15+0x400000], 0
        ret
