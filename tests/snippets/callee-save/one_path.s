# An early return skips the restoration.
# rejected: callee-save: rbx does not hold
function f, "i32 ->"
good    test edi, edi
good    jz done
        mov [rsp-8], rbx
        say at_rbx, 1
        mov ebx, edi
bad     test edi, edi
bad     jz done
        mov rbx, [rsp-8]
        say at_rbx, 0
done:   ret
