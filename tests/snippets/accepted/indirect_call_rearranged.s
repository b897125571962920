# Other registers, another order, a clamp for a branch, and the stride in the address.
function f, "i32 -> i32", 1024
        reserve 8
        mov r8, [r15+TABLE+TABLE_ENTRIES]
        mov r9d, [r15+TABLE+TABLE_LENGTH]
        mov r10d, TYPE_I32
        xor ecx, ecx
        cmp r9d, edi
        cmova ecx, edi
        add rcx, rcx
        lea rdx, [r8+rcx*8]
        mov esi, [rdx+ENTRY_TYPE]
        cmp r10d, esi
        je matches
        trap
matches:
        mov rax, rdx
        call [rdx]
        release 8
        ret
