# A callback leaves its pointers in the caller-saved registers (NaCl 2919).
# rejected: uninitialized: r11 are undefined since `call
function f
        reserve 8
        xor r11d, r11d
        call_slot IMPORT_VOID
        test_trap_word raised
good    xor r11d, r11d
        mov [r15], r11
raised: trap
