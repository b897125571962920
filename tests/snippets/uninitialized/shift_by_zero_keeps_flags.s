# With a count of 0, the host's flags survive.
# rejected: uninitialized: reaches a branch
function f, "i32 i32 ->"
        mov ecx, esi
bad     shl edi, cl
good    shl edi, 1
        jz done
done:   ret
