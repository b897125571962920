/* Debian's wasi-libc has no setjmp.h. This one needs -mllvm -wasm-enable-sjlj and runtime.c. */
#pragma once

typedef struct jump_buffer {
    void *invocation;
    unsigned label;
    struct {
        struct jump_buffer *buffer;
        int value;
    } thrown;
} jmp_buf[1];

__attribute__((returns_twice)) int setjmp(jmp_buf);
__attribute__((noreturn)) void longjmp(jmp_buf, int);
