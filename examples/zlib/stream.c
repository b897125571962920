/* Compresses standard input to standard output with sandboxed zlib; with -d, decompresses it.
 *
 * This uses only the plain header of `wzc compile`, so it restates z_stream in the guest's 32-bit
 * layout. `wzc bindgen` would generate that. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "zlib.wzc.h"

enum { CHUNK = 64 << 10 };
enum { Z_OK = 0, Z_STREAM_END = 1, Z_BUF_ERROR = -5, Z_NO_FLUSH = 0, Z_FINISH = 4, LEVEL = 6 };

/* A guest's pointer is an offset in its memory. */
typedef uint32_t guest_pointer;

typedef struct {
  guest_pointer next_in;
  uint32_t avail_in, total_in;
  guest_pointer next_out;
  uint32_t avail_out, total_out;
  guest_pointer msg, state, zalloc, zfree, opaque;
  uint32_t data_type, adler, reserved;
} z_stream;

/* All that the host shares with zlib. */
typedef struct {
  z_stream stream;
  char version[8];
  unsigned char input[CHUNK], output[CHUNK];
} workspace;

static zlib *sandbox;

static void fail(const char *message) {
  fprintf(stderr, "error: %s\n", message);
  exit(1);
}

static void check(wzc_status status) {
  if (status != WZC_OK) fail(wzc_status_text(status));
}

/* Natively, this wild pointer would crash the program. */
static void survive_a_trap(void) {
  int32_t checksum;
  char report[1000];
  if (zlib_crc32(sandbox, 0, 0x7fff0000, 100, &checksum) == WZC_OK) fail("no trap");
  wzc_trap_describe(zlib_instance(sandbox), report, sizeof report);
  fprintf(stderr, "zlib trapped, and the host goes on: %s\n", report);
  check(wzc_reset(zlib_instance(sandbox)));
}

static void stream(int decompress) {
  int32_t allocated, result;
  check(zlib_malloc(sandbox, sizeof(workspace), &allocated));

  /* Nothing from the guest is trusted, not even what its malloc returns. */
  guest_pointer base = (guest_pointer)allocated;
  workspace *shared = wzc_memory(zlib_instance(sandbox), base, sizeof *shared);
  if (!base || !shared || base % sizeof(uint32_t)) fail("zlib has no memory");
  memset(&shared->stream, 0, sizeof shared->stream);
  strcpy(shared->version, "1");

  guest_pointer version = base + offsetof(workspace, version);
  check(decompress ? zlib_inflateInit_(sandbox, base, version, sizeof(z_stream), &result)
                   : zlib_deflateInit_(sandbox, base, LEVEL, version, sizeof(z_stream), &result));

  while (result == Z_OK || result == Z_BUF_ERROR) {
    if (shared->stream.avail_in == 0) {
      shared->stream.next_in = base + offsetof(workspace, input);
      shared->stream.avail_in = fread(shared->input, 1, CHUNK, stdin);
      if (ferror(stdin)) fail("cannot read the input");
    }
    shared->stream.next_out = base + offsetof(workspace, output);
    shared->stream.avail_out = CHUNK;
    check(decompress ? zlib_inflate(sandbox, base, Z_NO_FLUSH, &result)
                     : zlib_deflate(sandbox, base, feof(stdin) ? Z_FINISH : Z_NO_FLUSH, &result));

    uint32_t unused = shared->stream.avail_out;
    if (unused > CHUNK) fail("zlib reports an impossible length");
    fwrite(shared->output, 1, CHUNK - unused, stdout);
    if (result == Z_BUF_ERROR && feof(stdin)) fail("the input is cut short");
  }
  if (result != Z_STREAM_END) fail("zlib refuses the input");
  if (fflush(stdout) != 0 || ferror(stdout)) fail("cannot write the output");
}

int main(int count, char **arguments) {
  int decompress = 0, trap = 0;
  for (int n = 1; n < count; n++) {
    if (strcmp(arguments[n], "-d") == 0)
      decompress = 1;
    else if (strcmp(arguments[n], "--trap") == 0)
      trap = 1;
    else
      fail("usage: stream [-d] [--trap] <INPUT >OUTPUT");
  }

  wzc_options options = WZC_OPTIONS_INIT;
  options.max_memory = 16 << 20;
  if (zlib_new(&options, NULL, &sandbox) != WZC_OK) fail(wzc_last_error());
  if (trap) survive_a_trap();
  stream(decompress);
  zlib_delete(sandbox);
  return 0;
}
