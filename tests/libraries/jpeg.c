// libjpeg-turbo reports each error through longjmp, and its decoder can be used again.
// prints: good: 61 x 47, close to the original, hash b06486bd
// prints: bad signature: Not a JPEG file: starts with 0xff 0x00
// prints: cut short: Premature end of JPEG file
// prints: good again: 61 x 47, close to the original, hash b06486bd
#include "report.h"
#include <jpeglib.h>
#include <setjmp.h>
#include <stdlib.h>

static uint8_t image[HEIGHT][STRIDE], *file;
static unsigned long file_size;
static struct jpeg_decompress_struct decoder;
static jmp_buf on_error;

static void fail(j_common_ptr codec) {
    (void)codec;
    longjmp(on_error, 1);
}

static void fail_on_warning(j_common_ptr codec, int level) {
    if (level < 0) fail(codec);
}

static void encode(void) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &file, &file_size);
    encoder.image_width = WIDTH;
    encoder.image_height = HEIGHT;
    encoder.input_components = 3;
    encoder.in_color_space = JCS_RGB;
    jpeg_set_defaults(&encoder);
    jpeg_start_compress(&encoder, TRUE);
    for (int y = 0; y < HEIGHT; y++) jpeg_write_scanlines(&encoder, (JSAMPROW[]){image[y]}, 1);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
}

static void decode(const char *title, unsigned long size) {
    static uint8_t decoded[HEIGHT][STRIDE];
    if (setjmp(on_error)) {
        char message[JMSG_LENGTH_MAX];
        decoder.err->format_message((j_common_ptr)&decoder, message);
        printf("%s: %s\n", title, message);
        jpeg_abort_decompress(&decoder);
        return;
    }
    jpeg_mem_src(&decoder, file, size);
    jpeg_read_header(&decoder, TRUE);
    jpeg_start_decompress(&decoder);
    int is_close = 1;
    for (int y = 0; y < HEIGHT; y++) {
        jpeg_read_scanlines(&decoder, (JSAMPROW[]){decoded[y]}, 1);
        for (int x = 0; x < STRIDE; x++) is_close &= abs(decoded[y][x] - image[y][x]) < 12;
    }
    jpeg_finish_decompress(&decoder);
    printf("%s: %u x %u, %s the original, hash %x\n", title, decoder.output_width,
           decoder.output_height, is_close ? "close to" : "far from", hash(decoded, sizeof decoded));
}

static void report(void) {
    static struct jpeg_error_mgr errors;
    decoder.err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    errors.emit_message = fail_on_warning;
    jpeg_create_decompress(&decoder);
    draw(image);
    encode();
    decode("good", file_size);
    file[1] ^= 0xd8;
    decode("bad signature", file_size);
    file[1] ^= 0xd8;
    decode("cut short", file_size - 100);
    decode("good again", file_size);
}
