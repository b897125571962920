# The distance of a memory that does not exist.
# rejected: heap: the slot ends at
declare memory32
function f, "i32 -> i32"
        mov edi, edi
        or rdi, [rip+distance]
        mov eax, [r15+rdi]
        ret
constants
distance:
bad     .quad 3<<32
good    .quad 2<<32
