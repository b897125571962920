# A comparison bounds every copy, in registers and in the frame, and the bounds outlast the block.
function f, "i32 i32 -> i32"
        mov ecx, edi
        mov [rsp-4], edi
        cmp edi, 1000
        jae failed
        test esi, esi
        jz join
        mov eax, [r15+rcx*8]
join:   mov edx, [rsp-4]
        mov eax, [r15+rdx*8]
        ret
failed: trap
