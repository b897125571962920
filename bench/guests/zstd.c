/* 4 MB of text: compress at levels 1, 3 and 7, and decompress each three times. */
#include "bench.h"
#include <zstd.h>

enum { SIZE = 4 << 20 };
static char *text, *packed, *unpacked;
static ZSTD_CCtx *compressor;
static ZSTD_DCtx *decompressor;

SETUP {
    text = make_text(SIZE);
    packed = malloc(2 * SIZE);
    unpacked = malloc(SIZE);
    compressor = ZSTD_createCCtx();
    decompressor = ZSTD_createDCtx();
}

RUN {
    uint32_t sum = 0;
    for (int level = 1; level < 8; level = 2 * level + 1) {
        size_t size = ZSTD_compressCCtx(compressor, packed, 2 * SIZE, text, SIZE, level);
        CHECK(!ZSTD_isError(size));
        for (int i = 0; i < 3; i++) {
            CHECK(ZSTD_decompressDCtx(decompressor, unpacked, SIZE, packed, size) == SIZE);
        }
        sum = checksum(checksum(sum, packed, size), unpacked, SIZE);
    }
    return sum;
}
