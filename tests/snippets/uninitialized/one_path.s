# A value is defined only if every path defines it.
# rejected: uninitialized: reaches the result
function f, "i32 -> i32"
good    xor eax, eax
        test edi, edi
        jz done
        mov eax, 1
done:   ret
