# Each of these blocks needs a state of its own.
# rejected: control-flow: analysis memory
function f, "i32 ->"
        test edi, edi
bad     .fill 1<<20, 2, 0x0074
good    .fill 1<<10, 2, 0x0074
        ret
