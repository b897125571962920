# 200,000 branches, each to a block of its own, all in one loop.
function f, "i32 -> i32"
        xor eax, eax
again:
.rept 200000
        cmp edi, 7
        .byte 0x72, 3
        add eax, 1
.endr
        dec edi
        jnz again
        ret
