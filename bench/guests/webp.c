/* 800 x 600 RGB: encode once at quality 80, decode eight times. */
#include "bench.h"
#include <src/webp/decode.h>
#include <src/webp/encode.h>

enum { WIDTH = 800, HEIGHT = 600, STRIDE = WIDTH * 3, SIZE = STRIDE * HEIGHT };
static uint8_t *image, *decoded;

SETUP {
    image = make_image(WIDTH, HEIGHT);
    decoded = malloc(SIZE);
}

RUN {
    uint8_t *file;
    size_t file_size = WebPEncodeRGB(image, WIDTH, HEIGHT, STRIDE, 80, &file);
    for (int i = 0; i < 8; i++) CHECK(WebPDecodeRGBInto(file, file_size, decoded, SIZE, STRIDE));
    uint32_t sum = checksum(checksum(0, file, file_size), decoded, SIZE);
    WebPFree(file);
    return sum;
}
