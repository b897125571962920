# The check covers one word less than the frame.
# rejected: stack: the frame needs
function f, "->", 0
bad     lea r11, [rsp-0x10000+STACK_RESERVE+8]
good    lea r11, [rsp-0x10000+STACK_RESERVE]
        cmp r11, [r15+STACK_LIMIT]
        jl exhausted
        reserve 0x10000
        release 0x10000
        ret
exhausted:
        trap STACK_EXHAUSTED
