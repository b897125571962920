# A register that is used and not saved (wasmtime#1177).
# rejected: callee-save: rbx does not hold
function f
good    save rbx
        xor ebx, ebx
good    restore rbx
        ret
