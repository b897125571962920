/* A program here prints the same lines natively and as a guest. Its `// prints:` comments say
 * which, and it is linked with the library that it is named after. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

static void report(void);

#ifdef __wasm__
__attribute__((export_name("run"))) void run(void) {
    report();
    fflush(stdout);
}
#else
int main(void) { report(); }
#endif

enum { WIDTH = 61, HEIGHT = 47, STRIDE = WIDTH * 3 };

static inline void draw(uint8_t image[HEIGHT][STRIDE]) {
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < STRIDE; x++) image[y][x] = x / 3 * (x % 3 + 1) + y;
    }
}

static inline uint32_t hash(const void *bytes, size_t size) {
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++) sum = sum * 31 + ((const uint8_t *)bytes)[i];
    return sum;
}
