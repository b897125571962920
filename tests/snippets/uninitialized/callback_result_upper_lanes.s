# The same for a float.
# rejected: uninitialized: bytes 4 to 15 of xmm0
function f, "f32 ->"
        reserve 8
        call_slot IMPORT_F32
        test_trap_word raised
bad     movups [r15], xmm0
good    movss [r15], xmm0
raised: trap
