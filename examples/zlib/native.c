/* Compresses standard input to standard output with native zlib, to compare with stream.c. */

#include <stdio.h>
#include <zlib.h>

int main(void) {
  static unsigned char input[64 << 10], output[64 << 10];
  z_stream stream = {0};
  int result = deflateInit(&stream, 6);
  while (result == Z_OK) {
    if (stream.avail_in == 0) {
      stream.next_in = input;
      stream.avail_in = fread(input, 1, sizeof input, stdin);
    }
    stream.next_out = output;
    stream.avail_out = sizeof output;
    result = deflate(&stream, feof(stdin) ? Z_FINISH : Z_NO_FLUSH);
    fwrite(output, 1, sizeof output - stream.avail_out, stdout);
  }
  return result != Z_STREAM_END;
}
