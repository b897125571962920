/* A zlib that lies. The level of a stream chooses the lie, and the strategy its size. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "lies.h"

static int lie, amount;
static gz_headerp header;

int deflateInit2_(z_streamp stream, int level, int method, int bits, int memory, int strategy,
                  const char *version, int size) {
  lie = level, amount = strategy;
  stream->state = (void *)8;
  return Z_OK;
}

int inflateBackInit_(z_streamp stream, int bits, unsigned char *window, const char *version, int size) {
  return stream->state = (void *)8, Z_OK;
}

int deflateEnd(z_streamp stream) { return stream->state = NULL, Z_OK; }
int inflateGetHeader(z_streamp stream, gz_headerp given) { return header = given, Z_OK; }

int deflate(z_streamp stream, int flush) {
  switch (lie) {
    case INPUT_POINTER: stream->next_in += amount; break;
    case INPUT_COUNT: stream->avail_in += amount; break;
    case INPUT_BOTH: stream->next_in += amount, stream->avail_in -= amount; break;
    case OUTPUT_POINTER: stream->next_out += amount; break;
    case OUTPUT_COUNT: stream->avail_out += amount; break;
    case OUTPUT_BOTH: stream->next_out += amount, stream->avail_out -= amount; break;
    case INPUT_TOTAL: stream->total_in += amount; break;
    case OUTPUT_TOTAL: stream->total_out += amount; break;
    case MESSAGE: stream->msg = wild(amount); break;
    case ENDLESS_MESSAGE: stream->msg = endless(); break;
    case HEADER_BUFFER: header->name = (Bytef *)wild(amount); break;
    case HEADER_ROOM: header->name_max = amount, header->extra = header->name, header->name = (Bytef *)wild(1); break;
    case TRAP: __builtin_trap();
  }
  return Z_OK;
}

int deflateGetDictionary(z_streamp stream, Bytef *dictionary, uInt *length) {
  *length = !dictionary ? ROOM : lie == DICTIONARY ? amount : 0;
  return Z_OK;
}

int uncompress2(Bytef *to, uLongf *room, const Bytef *from, uLong *size) {
  if (lie == WRITTEN) *room = amount;
  if (lie == CONSUMED) *size = amount;
  return Z_OK;
}

int inflateBack(z_streamp stream, in_func in, void *in_data, out_func out, void *out_data) {
  unsigned char *buffer = NULL;
  lie = stream->data_type, amount = stream->adler;
  if (lie == CALLBACK_BUFFER) out(out_data, (Bytef *)wild(amount), 4);
  if (lie == CALLBACK_LENGTH) out(out_data, stream->next_in, 0xfff00000u + (amount & 0xffff));
  if (lie == BEYOND_WINDOW) out(out_data, stream->next_in, ROOM + 1);
  if (lie == CALLBACK_CELL) in(in_data, (unsigned char **)wild(amount));
  /* The host's own data is not the guest's to choose. */
  unsigned size = in(wild(amount), &buffer);
  out(in_data, buffer, size);
  stream->next_in = buffer + (lie == REFILLED ? amount : 0);
  stream->avail_in = size - (lie == REFILLED ? amount : 0);
  return Z_OK;
}

const char *zError(int code) { return lie == NULL_STRING ? NULL : lie == STRING ? wild(amount) : "fine"; }
const z_crc_t *get_crc_table(void) { return (z_crc_t *)(endless() - 100); }
