# A signal in between would be delivered beyond the stack's end.
# rejected: stack: the frame needs
function f, "->", 0
bad     reserve 0x10000
bad     mov r11, rsp
good    lea r11, [rsp-0x10000]
        cmp r11, [r15+STACK_LIMIT]
        jl exhausted
good    reserve 0x10000
        release 0x10000
        ret
exhausted:
        trap STACK_EXHAUSTED
