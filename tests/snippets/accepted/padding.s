# Every usual form of nop, at any place.
function f, "i32 -> i32"
        cmp edi, 10
.irp size, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
        .nops \size
.endr
        jae failed
        pause
        mov edi, edi
        mov eax, [r15+rdi*8]
        ret
failed: trap
