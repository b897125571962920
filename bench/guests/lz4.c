/* 4 MB of text: compress five times, decompress twenty times. */
#include "bench.h"
#include <lz4.h>

enum { SIZE = 4 << 20 };
static char *text, *packed, *unpacked;

SETUP {
    text = make_text(SIZE);
    packed = malloc(2 * SIZE);
    unpacked = malloc(SIZE);
}

RUN {
    for (int round = 0; round < 5; round++) {
        int size = LZ4_compress_default(text, packed, SIZE, 2 * SIZE);
        CHECK(size > 0);
        for (int i = 0; i < 4; i++) CHECK(LZ4_decompress_safe(packed, unpacked, size, SIZE) == SIZE);
    }
    /* LZ4 picks its hash by the word size, so only the round trip is comparable. */
    return checksum(0, unpacked, SIZE);
}
