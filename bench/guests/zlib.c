/* 2 MB of text: deflate once at level 6, inflate six times. */
#include "bench.h"
#include <zlib.h>

enum { SIZE = 2 << 20 };
static Bytef *text, *packed, *unpacked;

SETUP {
    text = (Bytef *)make_text(SIZE);
    packed = malloc(2 * SIZE);
    unpacked = malloc(SIZE);
}

RUN {
    uLongf packed_size = 2 * SIZE;
    CHECK(compress2(packed, &packed_size, text, SIZE, 6) == Z_OK);
    for (int i = 0; i < 6; i++) {
        uLongf size = SIZE;
        CHECK(uncompress(unpacked, &size, packed, packed_size) == Z_OK && size == SIZE);
    }
    return checksum(crc32(0, unpacked, SIZE), packed, packed_size);
}
