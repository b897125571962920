/* Decodes a JPEG one scanline for each call from the host, as a browser does. */
#include "bench.h"
#include "jpeg_encode.h"

static struct jpeg_decompress_struct decoder;
static struct jpeg_error_mgr errors;
static uint8_t *file, *row;
static unsigned long file_size;
static uint32_t sum;

EXPORT(make_file) void make_file(int32_t width, int32_t height) {
    file = malloc(FILE_CAPACITY);
    file_size = encode(make_image(width, height), width, height, file);
    row = malloc(width * 3);
    decoder.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&decoder);
}

EXPORT(start_decoding) void start_decoding(void) {
    sum = 0;
    jpeg_mem_src(&decoder, file, file_size);
    jpeg_read_header(&decoder, TRUE);
    jpeg_start_decompress(&decoder);
}

EXPORT(read_scanline) int32_t read_scanline(void) {
    int32_t count = jpeg_read_scanlines(&decoder, &row, 1);
    sum = sum * 31 + row[0];
    return count;
}

EXPORT(finish_decoding) int32_t finish_decoding(void) {
    jpeg_finish_decompress(&decoder);
    return checksum(sum, row, decoder.output_width * 3);
}
