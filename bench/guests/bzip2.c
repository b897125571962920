/* 1 MB of text: compress once in blocks of 300 KB, decompress twice. */
#include "bench.h"
#include <bzlib.h>

enum { SIZE = 1 << 20 };
static char *text, *packed, *unpacked;

void bz_internal_error(UNUSED int code) { __builtin_trap(); }

SETUP {
    text = make_text(SIZE);
    packed = malloc(2 * SIZE);
    unpacked = malloc(SIZE);
}

RUN {
    unsigned packed_size = 2 * SIZE;
    CHECK(BZ2_bzBuffToBuffCompress(packed, &packed_size, text, SIZE, 3, 0, 0) == BZ_OK);
    for (int i = 0; i < 2; i++) {
        unsigned size = SIZE;
        CHECK(BZ2_bzBuffToBuffDecompress(unpacked, &size, packed, packed_size, 0, 0) == BZ_OK);
    }
    return checksum(checksum(0, packed, packed_size), unpacked, SIZE);
}
