# The metadata asks for less than the code relies on (CVE-2022-39392).
# rejected: heap: the slot ends at
bad     declare guard, 4096
good    declare guard, 8192
function f, "i32 -> i32"
        mov edi, edi
        mov eax, [r15+rdi+4096]
        ret
