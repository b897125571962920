# Near address 0, the difference is a huge unsigned number.
# rejected: stack: wraps
function f, "->", 0
        lea r11, [rsp-0x100000]
        cmp r11, [r15+STACK_LIMIT]
bad     jb exhausted
good    jl exhausted
        reserve 0x100000
        release 0x100000
        ret
exhausted:
        trap STACK_EXHAUSTED
