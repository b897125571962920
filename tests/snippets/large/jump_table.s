# 100,000 targets, which 200 jumps share.
function f, "i32 ->"
again:
.rept 200
        test edi, edi
        jz 1f
        mov ecx, 99999
        cmp edi, ecx
        cmovb ecx, edi
        lea rax, [rip+table]
        movsxd rcx, dword ptr [rax+rcx*4]
        add rax, rcx
        jmp rax
1:
.endr
cases:
.rept 100000
        inc edi
.endr
        jmp again
constants
table:
        .set case, 0
.rept 100000
        .long cases-table+2*case
        .set case, case+1
.endr
