/* Linked into the guest zlib, for instances.c to call. */

#include <stdlib.h>
#include <zlib.h>

int first_call(void) {
  Bytef *volatile zeros = calloc(4, 1);
  return crc32(0, zeros, 4);
}
