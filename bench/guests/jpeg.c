/* 1920 x 1080: encode twice, decode six times, and refuse one corrupt file through longjmp. */
#include "bench.h"
#include "jpeg_encode.h"
#include <setjmp.h>

enum { WIDTH = 1920, HEIGHT = 1080 };
static uint8_t *image, *decoded, *file;
static jmp_buf on_error;

static void fail(UNUSED j_common_ptr codec) { longjmp(on_error, 1); }

__attribute__((noinline)) static int decodes(const uint8_t *bytes, unsigned long size) {
    static struct jpeg_decompress_struct decoder;
    static struct jpeg_error_mgr errors;
    decoder.err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    if (setjmp(on_error)) {
        jpeg_destroy_decompress(&decoder);
        return 0;
    }
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, bytes, size);
    jpeg_read_header(&decoder, TRUE);
    jpeg_start_decompress(&decoder);
    while (decoder.output_scanline < HEIGHT) {
        JSAMPROW row = decoded + decoder.output_scanline * WIDTH * 3;
        jpeg_read_scanlines(&decoder, &row, 1);
    }
    jpeg_finish_decompress(&decoder);
    jpeg_destroy_decompress(&decoder);
    return 1;
}

SETUP {
    image = make_image(WIDTH, HEIGHT);
    decoded = malloc(WIDTH * HEIGHT * 3);
    file = malloc(FILE_CAPACITY);
}

RUN {
    unsigned long size;
    for (int round = 0; round < 2; round++) {
        size = encode(image, WIDTH, HEIGHT, file);
        for (int i = 0; i < 3; i++) CHECK(decodes(file, size));
    }
    CHECK(!decodes(image, 100));
    return checksum(checksum(0, file, size), decoded, WIDTH * HEIGHT * 3);
}
