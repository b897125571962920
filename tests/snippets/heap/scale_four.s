# A scale is safe only with a small enough index.
# rejected: heap: the slot ends at
function f, "i32 -> i32"
bad     and edi, 0x7fffffff
good    and edi, 0x3fffffff
        mov eax, [r15+rdi*4]
        ret
