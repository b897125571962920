# Each round moves a value one slot on, so the analysis would take a round for each slot.
# rejected: control-flow: analysis steps
bad     .set slots, 4000
good    .set slots, 200
function f, "i64 ->", 8*slots
        reserve 8*slots
        .set slot, 0
.rept slots
        mov qword ptr [rsp+8*slot], 0
        .set slot, slot+1
.endr
again:
.rept slots-1
        .set slot, slot-1
        mov rax, [rsp+8*slot-8]
        mov [rsp+8*slot], rax
.endr
        mov [rsp], rdi
        jmp again
