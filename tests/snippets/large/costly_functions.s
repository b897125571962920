# Other threads leave a function with much code, or many states, to the caller's. None is lost.
# rejected: callee-save: rbx
function long_first
        .fill 1<<19, 1, 0x90
        ret
function many_states, "i32 ->"
        test edi, edi
        .fill 1<<16, 2, 0x0074
        ret
function long_last
        .fill 1<<19, 1, 0x90
bad     xor ebx, ebx
        ret
