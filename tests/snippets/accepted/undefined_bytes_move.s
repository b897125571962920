# What Cranelift does with the parts of registers that are not the guest's.
function f, "i32 i32 f32 -> v128"
        mov [rsp-8], rdi
        mov rax, [rsp-8]
        lea ecx, [rax+rsi]
        shl rax, cl
        mov [r15], eax
        movdqu [rsp-24], xmm0
        movdqu xmm1, [rsp-24]
        andps xmm1, xmm0
        roundss xmm2, xmm1, 1
        movss [r15], xmm2
        cvtsi2sd xmm3, esi
        movsd [r15], xmm3
        pinsrw xmm4, edi, 0
        pshuflw xmm4, xmm4, 0
        pshufd xmm0, xmm4, 0
        ret
