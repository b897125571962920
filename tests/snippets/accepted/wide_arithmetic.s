# Products and sums of 128 bits.
declare cpu, V3
function f, "i64 i64 -> i64 i64"
        mov rax, rdi
        mul rsi
        mulx r8, r9, rdi
        add rax, r9
        adc rdx, r8
        sub rax, rsi
        sbb rdx, 0
        shld rdx, rax, 3
        mov [r15+SCRATCH+16], rdx
        ret
