/* The transition that a sandbox needs if its code is not known to keep the calling convention:
 * save the host's state, scrub the registers, switch stacks, and undo all that afterwards.
 *
 * uint64_t heavy_call(uint64_t a, uint64_t b, uint64_t c, uint64_t d, void *function, void *stack);
 *
 * `stack` is the top of the sandbox's stack, aligned to 16. One thread may use this, unnested. */

    .intel_syntax noprefix
    .text
    .globl heavy_call
    .type heavy_call, @function
    .p2align 4
heavy_call:
    .irp register, rbx, rbp, r12, r13, r14, r15
    push \register
    .endr
    sub rsp, 8
    stmxcsr [rsp]
    fnstcw [rsp + 4]
    mov [rip + host_stack], rsp
    mov rsp, r9
    mov r11, r8
    .irp register, eax, ebx, ebp, r8d, r9d, r10d, r12d, r13d, r14d, r15d
    xor \register, \register
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    xorps xmm\n, xmm\n
    .endr
    call r11
    mov rsp, [rip + host_stack]
    ldmxcsr [rsp]
    fldcw [rsp + 4]
    cld
    add rsp, 8
    .irp register, r15, r14, r13, r12, rbp, rbx
    pop \register
    .endr
    ret
    .size heavy_call, . - heavy_call

    .lcomm host_stack, 8
    .section .note.GNU-stack, "", @progbits
