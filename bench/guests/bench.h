/* What every guest shares: its exports, and inputs that are the same on every machine.
 *
 * A guest is one file. It defines SETUP, which makes its input, and RUN, which is timed and
 * returns a checksum. */
#pragma once
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif
#ifdef __wasm__
#define EXPORT(name) C_LINKAGE __attribute__((export_name(#name)))
#else
#define EXPORT(name) C_LINKAGE
#endif

#define SETUP EXPORT(bench_setup) void bench_setup(void)
#define RUN EXPORT(bench_run) uint32_t bench_run(void)
#define CHECK(condition) ((condition) ? (void)0 : __builtin_trap())
#define UNUSED __attribute__((unused))

/* The cheapest export, for timing a call. */
EXPORT(bench_add) uint32_t bench_add(uint32_t a, uint32_t b) { return a + b; }

static uint32_t random_state = 12345;

static inline uint32_t next_random(void) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    random_state ^= random_state << 5;
    return random_state;
}

/* Samples one byte in 61, so that the checksum stays out of the profile. */
static inline uint32_t checksum(uint32_t sum, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i += 61) sum = (sum ^ ((const uint8_t *)bytes)[i]) * 16777619u;
    return sum * 31 + (uint32_t)size;
}

enum { WORD_COUNT = 8192 };
static char words[WORD_COUNT][16];

static inline void make_words(void) {
    for (int i = 0; i < WORD_COUNT; i++) {
        int length = 3 + next_random() % 8;
        for (int j = 0; j < length; j++) {
            uint32_t pick = next_random();
            words[i][j] = j & 1 ? "aeioueae"[pick % 8] : "tnshrdlcmwfgypbt"[pick % 16];
        }
    }
}

/* Early words are far more frequent than late ones, as in prose. */
static inline const char *random_word(void) {
    uint32_t bits = 3 + next_random() % 11;
    return words[next_random() & ((1u << bits) - 1)];
}

static inline char *make_text(size_t size) {
    char *text = (char *)malloc(size + sizeof words[0]);
    make_words();
    for (size_t at = 0; at < size;) {
        for (const char *word = random_word(); *word; word++) text[at++] = *word;
        text[at++] = next_random() % 12 ? ' ' : '\n';
    }
    return text;
}

/* Gradients, edges and patches of noise, three bytes a pixel. */
static inline uint8_t *make_image(int width, int height) {
    uint8_t *image = (uint8_t *)malloc((size_t)width * height * 3), *at = image;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            for (int c = 0; c < 3; c++) {
                int gradient = (x * (c + 1) + y * (3 - c)) / 5 + (x * y >> 11);
                int value = (gradient + ((x / 48 ^ y / 40) & 3) * 24) & 255;
                int noise = next_random() % ((x / 128 + y / 128) % 3 * 6 + 1);
                *at++ = (uint8_t)((value < 128 ? value : 255 - value) * 7 / 4 + noise);
            }
        }
    }
    return image;
}
