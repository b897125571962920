# A C function that returns an int leaves anything there.
# rejected: uninitialized: bytes 4 to 7 of rax
function f, "i32 ->"
        reserve 8
        mov esi, edi
        call_slot IMPORT_I32
        test_trap_word raised
bad     mov [r15], rax
good    mov [r15], eax
raised: trap
