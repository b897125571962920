# The bound comes from the loop's own test.
function f
        xor eax, eax
again:  cmp rax, 0x10000
        jae done
        mov qword ptr [r15+rax*8], 0
        add rax, 1
        jmp again
done:   ret
