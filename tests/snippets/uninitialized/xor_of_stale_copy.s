# A value cancels only its own copy.
# rejected: uninitialized: reaches the result
function f, "-> i32"
        mov rcx, rax
bad     inc ecx
        xor eax, ecx
        ret
