/* Uses all of zlib's functions but gz*, and prints what it gets. It knows nothing of a sandbox. */

#define _GNU_SOURCE
#define ZLIB_CONST

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define SHOW(call) printf("%s: %ld\n", #call, (long)(call))

enum { SIZE = 5 << 20, THREADS = 8 };

static unsigned char text[SIZE], packed[2 * SIZE], again[SIZE];

static void show_stream(const z_stream *stream) {
  printf("%u %u %lu %lu %lx %s\n", stream->avail_in, stream->avail_out, stream->total_in,
         stream->total_out, stream->adler, stream->msg ? stream->msg : "-");
}

/* Runs a stream to its end with this much room at a time, and returns the size of its output. */
static size_t pump(z_stream *stream, int (*step)(z_stream *, int), int flush, const void *from,
                   size_t size, unsigned char *to, size_t room, size_t at_a_time) {
  int status;
  stream->next_in = from, stream->avail_in = size, stream->next_out = to;
  do {
    size_t left = room - (size_t)(stream->next_out - to);
    stream->avail_out = left < at_a_time ? left : at_a_time;
    status = step(stream, flush);
  } while (status == Z_OK);
  if (status != Z_STREAM_END) abort();
  return (size_t)(stream->next_out - to);
}

static void one_shots(void) {
  uLongf size = sizeof packed, restored = SIZE;
  SHOW(compress2(packed, &size, text, SIZE, 1));
  SHOW(uncompress(again, &restored, packed, size));
  SHOW(restored == SIZE && !memcmp(again, text, SIZE));
  uLong consumed = size + 100;
  SHOW(uncompress2(again, &restored, packed, &consumed));
  SHOW(consumed == size);
  size = 10;
  SHOW(compress(packed, &size, text, 1000));
  SHOW(compressBound(1000) > 1000);
  SHOW(crc32(0, text, SIZE));
  SHOW(crc32_z(5, NULL, 9));
  SHOW(adler32_z(adler32(1, text, 3), text + 3, SIZE - 3));
  SHOW(crc32_combine(crc32(0, text, 7), crc32(0, text + 7, 9), 9));
  SHOW(adler32_combine64(adler32(1, text, 7), adler32(1, text + 7, 9), 9));
  SHOW(get_crc_table()[255]);
  SHOW(zlibVersion() == zlibVersion() && zlibVersion()[0] == '1');
  SHOW(zlibCompileFlags() & 0xff);
  puts(zError(Z_DATA_ERROR));
}

/* With buffers that are far larger than a piece, far smaller, and of exactly the right size. */
static void streams(void) {
  const size_t steps[] = {4096, 2 * SIZE};
  for (int i = 0; i < 2; i++) {
    z_stream out = {0}, in = {0};
    SHOW(deflateInit(&out, 1));
    size_t size = pump(&out, deflate, Z_FINISH, text, SIZE, packed, sizeof packed, steps[i]);
    SHOW(out.total_in == SIZE && out.total_out == size && size <= deflateBound(&out, SIZE));
    SHOW(inflateInit(&in));
    SHOW(pump(&in, inflate, i ? Z_FINISH : Z_NO_FLUSH, packed, sizeof packed, again, SIZE, steps[i]));
    SHOW(!memcmp(again, text, SIZE) && in.total_in == size && in.avail_in == sizeof packed - size);
    SHOW(inflateReset(&in));
    in.next_in = packed, in.avail_in = size, in.next_out = again, in.avail_out = SIZE;
    SHOW(inflate(&in, Z_BLOCK));
    SHOW(inflate(&in, Z_BLOCK));
    SHOW(in.data_type & 128 && in.total_out > 0 && in.total_out < SIZE);
    SHOW(inflateEnd(&out));
    SHOW(deflateEnd(&out));
    SHOW(inflateEnd(&in));
    SHOW(inflate(&in, 0));
  }
  z_stream bad = {0};
  SHOW(deflate(NULL, 0));
  SHOW(deflateInit(&bad, 77));
  SHOW(inflateInit_(&bad, ZLIB_VERSION, 1));
  SHOW(deflateBound(NULL, 100) > 100);
  SHOW(inflateInit(&bad));
  SHOW(inflate(&bad, 0));
  bad.next_in = text, bad.avail_in = 100, bad.next_out = again, bad.avail_out = 100;
  SHOW(inflate(&bad, 0));
  show_stream(&bad);
  SHOW(inflateSync(&bad));
  show_stream(&bad);
  SHOW(inflateEnd(&bad));
}

static void dictionaries_and_copies(void) {
  z_stream out = {0}, twin, in = {0}, other;
  unsigned length, pending;
  int bits;
  SHOW(deflateInit2(&out, 6, Z_DEFLATED, 15, 8, Z_DEFAULT_STRATEGY));
  SHOW(deflateSetDictionary(&out, text, 3000));
  SHOW(deflateGetDictionary(&out, NULL, &length));
  unsigned char *exact = malloc(length);
  SHOW(deflateGetDictionary(&out, exact, NULL));
  SHOW(length == 3000 && !memcmp(exact, text, length));
  free(exact);
  SHOW(deflateTune(&out, 4, 4, 16, 16));
  SHOW(deflatePending(&out, &pending, &bits) + pending + bits);
  SHOW(deflateCopy(&twin, &out));
  SHOW(deflateEnd(&out));
  twin.next_out = packed, twin.avail_out = 100;
  SHOW(deflateParams(&twin, 9, Z_FILTERED));
  size_t start = (size_t)(twin.next_out - packed);
  size_t size = start + pump(&twin, deflate, Z_FINISH, text, 3000, twin.next_out, 9000, 9000);
  SHOW(deflateResetKeep(&twin) + deflatePrime(&twin, 3, 5) + deflateEnd(&twin));

  SHOW(inflateInit2(&in, 15));
  in.next_in = packed, in.avail_in = size, in.next_out = again, in.avail_out = SIZE;
  SHOW(inflate(&in, Z_NO_FLUSH));
  SHOW(in.adler == adler32(1, text, 3000));
  SHOW(inflateSetDictionary(&in, text, 3000));
  SHOW(inflateCopy(&other, &in));
  SHOW(inflateEnd(&in));
  SHOW(inflate(&other, Z_FINISH));
  SHOW(other.total_out == 3000 && !memcmp(again, text, 3000));
  SHOW(inflateGetDictionary(&other, again, &length) + (length >= 3000));
  SHOW(inflateSyncPoint(&other) + inflateValidate(&other, 0) + (inflateCodesUsed(&other) < 2000));
  SHOW(inflateReset2(&other, -15) + inflatePrime(&other, 3, 1) + inflateMark(&other));
  SHOW(inflateEnd(&other));
}

static void headers(void) {
  gz_header written = {.time = 77, .extra = (Bytef *)"xyz", .extra_len = 3, .name = (Bytef *)"name"};
  unsigned char extra[8], name[3], comment[8];
  gz_header read = {.extra = extra, .extra_max = 8, .name = name, .name_max = 3, .comment = comment, .comm_max = 8};
  z_stream out = {0}, in = {0};
  SHOW(deflateInit2(&out, 6, Z_DEFLATED, 31, 8, 0) + deflateSetHeader(&out, &written));
  size_t size = pump(&out, deflate, Z_FINISH, text, 100, packed, 1000, 7);
  SHOW(inflateInit2(&in, 31) + inflateGetHeader(&in, &read) + read.done);
  SHOW(pump(&in, inflate, Z_NO_FLUSH, packed, size, again, 100, 100));
  printf("%d %lu %.3s %u %.3s %d\n", read.done, read.time, extra, read.extra_len, name, !read.comment);
  SHOW(deflateEnd(&out) + inflateEnd(&in));
}

static unsigned give(void *data, const unsigned char **buffer) {
  size_t *offset = data;
  *buffer = packed + *offset;
  *offset += 5000;
  return 5000;
}

static int take(void *data, unsigned char *buffer, unsigned length) {
  *(uLong *)data = crc32(*(uLong *)data, buffer, length);
  return 0;
}

static void backwards(void) {
  static unsigned char window[32768];
  z_stream out = {0}, in;
  size_t offset = 10;
  uLong sum = 0;
  SHOW(deflateInit2(&out, 1, Z_DEFLATED, -15, 8, 0));
  size_t size = pump(&out, deflate, Z_FINISH, text, 300000, packed, SIZE, SIZE);
  memset(&in, 0x55, sizeof in);
  in.zalloc = NULL, in.zfree = NULL;
  SHOW(inflateBackInit(&in, 15, window));
  in.next_in = packed, in.avail_in = offset;
  SHOW(inflateBack(&in, give, &offset, take, &sum));
  SHOW(sum == crc32(0, text, 300000) && in.next_in == packed + size && in.avail_in == offset - size);
  SHOW(inflateBackEnd(&in) + deflateEnd(&out));
}

/* It goes on with a stream of a thread that has ended, and leaves another. */
static void *work(void *given) {
  unsigned char small[4000], restored[2000];
  for (int round = 0; round < 200; round++) {
    z_stream *out = given, in = {0};
    if (round > 0 || !out->state) (void)deflateInit(out, 6);
    size_t size = pump(out, deflate, Z_FINISH, text + round, 2000, small, sizeof small, 100);
    if (deflateEnd(out) || inflateInit(&in)) abort();
    pump(&in, inflate, Z_NO_FLUSH, small, size, restored, 2000, 500);
    if (inflateEnd(&in) || memcmp(restored, text + round, 2000)) abort();
  }
  return deflateInit((z_stream *)given, 6) == Z_OK ? given : NULL;
}

static void threads(void) {
  static z_stream each[THREADS];
  for (int generation = 0; generation < 2; generation++) {
    pthread_t started[THREADS];
    void *result;
    for (int i = 0; i < THREADS; i++) pthread_create(&started[i], NULL, work, &each[i]);
    for (int i = 0; i < THREADS; i++) SHOW(!pthread_join(started[i], &result) && result);
  }
  for (int i = 0; i < THREADS; i++) SHOW(deflateEnd(&each[i]));
}

static void *end_stream(void *stream) { return deflateEnd(stream) == Z_OK ? stream : NULL; }

static int wait_for_a_thread(void *stream, unsigned char *bytes, unsigned size) {
  pthread_t thread;
  pthread_create(&thread, NULL, end_stream, stream);
  return pthread_join(thread, NULL) || memcmp(bytes, text, size);
}

static void unusual_uses(void) {
  z_stream stream = {0}, copy, other = {.next_in = (void *)1, .avail_in = 9, .next_out = (void *)1};
  gz_header header = {0};
  deflateInit2(&other, 6, Z_DEFLATED, 31, 8, 0);
  SHOW(deflateParams(&other, 1, 0));
  size_t size = pump(&other, deflate, Z_FINISH, text, 99, packed, 999, 999);

  inflateInit2(&stream, 31);
  inflateGetHeader(&stream, &header);
  inflateCopy(&copy, &stream);
  inflateReset(&copy);
  SHOW(pump(&stream, inflate, Z_NO_FLUSH, packed, size, again, 999, 999) + header.done);
  inflateEnd(&copy), inflateEnd(&stream);

  inflateBackInit(&stream, 15, again);
  stream.next_in = packed + 10, stream.avail_in = size - 10;
  SHOW(inflateBack(&stream, NULL, NULL, wait_for_a_thread, &other));
  inflateBackEnd(&stream);
}

int main(void) {
  for (unsigned i = 0, state = 1; i < SIZE; i++) {
    state = state * 1103515245 + 12345;
    text[i] = "the quick brown fox"[(state >> 16) % 19];
  }
  one_shots();
  streams();
  dictionaries_and_copies();
  headers();
  backwards();
  threads();
  unusual_uses();
}
