# Even a checked frame has a largest size.
# rejected: stack: the limit is
bad     .set bytes, MAX_FRAME+8
good    .set bytes, MAX_FRAME
function f, "->", 0
        lea r11, [rsp-bytes]
        cmp r11, [r15+STACK_LIMIT]
        jl exhausted
        reserve bytes
        release bytes
        ret
exhausted:
        trap STACK_EXHAUSTED
