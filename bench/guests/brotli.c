/* 1 MB of text: compress at qualities 1, 5 and 7, and decompress each four times. */
#include "bench.h"
#include <brotli/decode.h>
#include <brotli/encode.h>

enum { SIZE = 1 << 20, WINDOW_BITS = 20 };
static uint8_t *text, *packed, *unpacked;

static uint32_t round_trip(uint32_t sum, int quality) {
    size_t packed_size = 2 * SIZE;
    CHECK(BrotliEncoderCompress(quality, WINDOW_BITS, BROTLI_MODE_TEXT, SIZE, text, &packed_size,
                                packed));
    for (int i = 0; i < 4; i++) {
        size_t size = SIZE;
        CHECK(BrotliDecoderDecompress(packed_size, packed, &size, unpacked) && size == SIZE);
    }
    return checksum(checksum(sum, packed, packed_size), unpacked, SIZE);
}

SETUP {
    text = (uint8_t *)make_text(SIZE);
    packed = malloc(2 * SIZE);
    unpacked = malloc(SIZE);
}

RUN { return round_trip(round_trip(round_trip(0, 1), 5), 7); }
