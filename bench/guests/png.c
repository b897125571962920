/* 1024 x 768 RGB: encode once, decode six times, and refuse one corrupt file through longjmp. */
#include "bench.h"
#include <png.h>

enum { WIDTH = 1024, HEIGHT = 768 };
static uint8_t *image, *decoded, *file;
static const uint8_t *unread;
static size_t file_size;

static void write_bytes(UNUSED png_structp png, png_bytep bytes, size_t size) {
    memcpy(file + file_size, bytes, size);
    file_size += size;
}

static void read_bytes(UNUSED png_structp png, png_bytep bytes, size_t size) {
    memcpy(bytes, unread, size);
    unread += size;
}

static void flush(UNUSED png_structp png) {}

static void fail(png_structp png, UNUSED png_const_charp message) { png_longjmp(png, 1); }

static void encode(void) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    file_size = 0;
    png_set_write_fn(png, NULL, write_bytes, flush);
    png_set_compression_level(png, 1);
    png_set_IHDR(png, info, WIDTH, HEIGHT, 8, PNG_COLOR_TYPE_RGB, 0, 0, 0);
    png_write_info(png, info);
    for (int y = 0; y < HEIGHT; y++) png_write_row(png, image + y * WIDTH * 3);
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
}

__attribute__((noinline)) static int decodes(const uint8_t *bytes) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, fail, NULL);
    png_infop info = png_create_info_struct(png);
    if (setjmp(png_jmpbuf(png))) {
        png_destroy_read_struct(&png, &info, NULL);
        return 0;
    }
    unread = bytes;
    png_set_read_fn(png, NULL, read_bytes);
    png_read_info(png, info);
    png_set_add_alpha(png, 255, PNG_FILLER_AFTER);
    png_read_update_info(png, info);
    for (int y = 0; y < HEIGHT; y++) png_read_row(png, decoded + y * WIDTH * 4, NULL);
    png_read_end(png, NULL);
    png_destroy_read_struct(&png, &info, NULL);
    return 1;
}

SETUP {
    image = make_image(WIDTH, HEIGHT);
    decoded = malloc(WIDTH * HEIGHT * 4);
    file = malloc(WIDTH * HEIGHT * 4);
}

RUN {
    encode();
    for (int i = 0; i < 6; i++) CHECK(decodes(file));
    CHECK(!decodes(image));
    return checksum(checksum(0, file, file_size), decoded, WIDTH * HEIGHT * 4);
}
