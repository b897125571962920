# 30,000 slots, all of which change in a loop of 30,000 blocks.
        .set slots, 30000
function f, "i64 ->", 8*slots
        reserve 8*slots
        .set slot, 0
.rept slots
        mov qword ptr [rsp+8*slot], 0
        .set slot, slot+1
.endr
again:
.rept slots
        .set slot, slot-1
        test edi, edi
        jz 1f
        mov [rsp+8*slot], rdi
1:
.endr
        jmp again
