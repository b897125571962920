# inc does not write the carry flag.
# rejected: uninitialized: reaches a branch
function f, "i32 ->"
bad     inc edi
good    add edi, 1
        jc done
done:   ret
