# For 0, bsr leaves its destination as it was.
# rejected: uninitialized: reaches the result
function f, "i32 -> i32"
        mov ecx, -1
        bsr eax, edi
bad     cmovne eax, ecx
good    cmove eax, ecx
        ret
