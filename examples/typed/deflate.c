/* Compresses standard input to a zlib stream on standard output. */

#include <stdio.h>
#include <stdlib.h>
#include <zlib.typed.h>

enum { CHUNK = 1 << 16 };

static void require(bool holds, const char *otherwise) {
  if (holds) return;
  fprintf(stderr, "deflate: %s\n", otherwise);
  exit(1);
}

static void check(wzc_status status) { require(status == WZC_OK, wzc_status_text(status)); }

int main(void) {
  static uint8_t buffer[CHUNK];
  zlib *z;
  zlib_z_stream_ptr stream;
  zlib_uint8_ptr in, out;
  zlib_char_ptr version;
  int32_t result;

  check(zlib_new(NULL, NULL, &z));
  check(zlib_z_stream_new(z, 1, &stream));
  check(zlib_uint8_new(z, CHUNK, &in));
  check(zlib_uint8_new(z, CHUNK, &out));
  check(zlib_zlibVersion_typed(z, &version));
  check(zlib_deflateInit__typed(z, stream, zlib_Z_DEFAULT_COMPRESSION, version, zlib_z_stream_size,
                                &result));
  require(result == zlib_Z_OK, "cannot start");

  while (result != zlib_Z_STREAM_END) {
    zlib_uInt left;
    check(zlib_z_stream_get_avail_in(z, stream, &left));
    if (left == 0) {
      size_t length = fread(buffer, 1, CHUNK, stdin);
      require(!ferror(stdin), "cannot read");
      check(zlib_uint8_write(z, in, buffer, length));
      check(zlib_z_stream_set_next_in(z, stream, in));
      check(zlib_z_stream_set_avail_in(z, stream, (zlib_uInt)length));
    }
    check(zlib_z_stream_set_next_out(z, stream, out));
    check(zlib_z_stream_set_avail_out(z, stream, CHUNK));
    check(zlib_deflate_typed(z, stream, feof(stdin) ? zlib_Z_FINISH : zlib_Z_NO_FLUSH, &result));
    require(result == zlib_Z_OK || result == zlib_Z_STREAM_END, "cannot compress");

    /* C has no taint, so nothing reminds us of this check. Without it, `buffer` could overflow. */
    check(zlib_z_stream_get_avail_out(z, stream, &left));
    require(left <= CHUNK, "the library lies");
    check(zlib_uint8_read(z, out, buffer, CHUNK - left));
    require(fwrite(buffer, 1, CHUNK - left, stdout) == CHUNK - left, "cannot write");
  }
  zlib_delete(z);
  return fflush(stdout) != 0;
}
