// libpng reports each error through longjmp, and decodes as before afterwards.
// prints: good: the same pixels
// prints: bad signature: Not a PNG file
// prints: bad pixels: IDAT: incorrect data check
// prints: cut short: out of bytes
// prints: good again: the same pixels
#include "report.h"
#include <png.h>
#include <string.h>

static uint8_t image[HEIGHT][STRIDE], file[1 << 16];
static size_t position, file_size;
static char error[100];

static void write_bytes(png_structp png, png_bytep bytes, size_t size) {
    (void)png;
    memcpy(file + file_size, bytes, size);
    file_size += size;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size) {
    if (position + size > file_size) png_error(png, "out of bytes");
    memcpy(bytes, file + position, size);
    position += size;
}

static void fail(png_structp png, png_const_charp message) {
    snprintf(error, sizeof error, "%s", message);
    png_longjmp(png, 1);
}

static void encode(void) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    file_size = 0;
    png_set_write_fn(png, NULL, write_bytes, NULL);
    png_set_IHDR(png, info, WIDTH, HEIGHT, 8, PNG_COLOR_TYPE_RGB, 0, 0, 0);
    png_write_info(png, info);
    for (int y = 0; y < HEIGHT; y++) png_write_row(png, image[y]);
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
}

static void decode(const char *title) {
    static uint8_t decoded[HEIGHT][STRIDE];
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, fail, NULL);
    png_infop info = png_create_info_struct(png);
    memset(decoded, 0, sizeof decoded);
    if (setjmp(png_jmpbuf(png))) {
        printf("%s: %s\n", title, error);
    } else {
        position = 0;
        png_set_read_fn(png, NULL, read_bytes);
        png_read_info(png, info);
        for (int y = 0; y < HEIGHT; y++) png_read_row(png, decoded[y], NULL);
        png_read_end(png, NULL);
        printf("%s: %s pixels\n", title, memcmp(decoded, image, sizeof image) ? "other" : "the same");
    }
    png_destroy_read_struct(&png, &info, NULL);
}

static void report(void) {
    enum { LAST_PIXEL_BYTE = 17 }; /* from the end: before a checksum and the closing chunk */
    draw(image);
    encode();
    decode("good");
    file[1] = 'Q';
    decode("bad signature");
    encode();
    file[file_size - LAST_PIXEL_BYTE] ^= 1;
    decode("bad pixels");
    file_size /= 2;
    decode("cut short");
    encode();
    decode("good again");
}
