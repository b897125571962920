// Copying and filling. Short lengths take no loop.
#include <string.h>
#include <strings.h>

#include "vectors.h"

// From this length the host's wider loops repay the call.
enum { LONG = 512 };

// Moves from one to two values of a type, as one at each end.
#define MOVE_ENDS(type)                                                        \
  do {                                                                         \
    type head = *(type *)from, tail = *(type *)(from + length - sizeof(type)); \
    *(type *)to = head, *(type *)(to + length - sizeof(type)) = tail;          \
  } while (0)

struct block {
  vector a, b, c, d;
};

static inline struct block load_block(const char *from) {
  return (struct block){load(from), load(from + 16), load(from + 32), load(from + 48)};
}

static inline void store_block(char *to, struct block block) {
  store(to, block.a), store(to + 16, block.b), store(to + 32, block.c), store(to + 48, block.d);
}

static __attribute__((noinline)) void *move_long(char *to, const char *from, size_t length) {
  if (length >= LONG) {
    __wzc_memory_copy(to, from, length);
  } else if ((size_t)(to - from) >= length) {
    struct block tail = load_block(from + length - BLOCK);
    for (size_t i = 0; i < length - BLOCK; i += BLOCK) store_block(to + i, load_block(from + i));
    store_block(to + length - BLOCK, tail);
  } else {
    struct block head = load_block(from);
    for (long i = length - BLOCK; i > 0; i -= BLOCK) store_block(to + i, load_block(from + i));
    store_block(to, head);
  }
  return to;
}

weak void *memmove(void *destination, const void *source, size_t length) {
  char *to = destination;
  const char *from = source;
  if (length <= 16) {
    if (length >= 8) {
      MOVE_ENDS(unaligned64);
    } else if (length >= 4) {
      MOVE_ENDS(unaligned32);
    } else if (length) {
      char head = from[0], middle = from[length / 2], tail = from[length - 1];
      to[0] = head, to[length / 2] = middle, to[length - 1] = tail;
    }
  } else if (length <= 32) {
    vector head = load(from), tail = load(from + length - 16);
    store(to, head), store(to + length - 16, tail);
  } else if (length <= BLOCK) {
    vector a = load(from), b = load(from + 16);
    vector c = load(from + length - 32), d = load(from + length - 16);
    store(to, a), store(to + 16, b), store(to + length - 32, c), store(to + length - 16, d);
  } else {
    return move_long(to, from, length);
  }
  return to;
}
weak_alias(memmove, memcpy);

weak void *mempcpy(void *to, const void *from, size_t length) {
  return (char *)memcpy(to, from, length) + length;
}

weak void *memset(void *destination, int byte, size_t length) {
  char *to = destination;
  if (length < 16) {
    uint64_t word = (uint8_t)byte * 0x0101010101010101ULL;
    if (length >= 8) {
      *(unaligned64 *)to = *(unaligned64 *)(to + length - 8) = word;
    } else if (length >= 4) {
      *(unaligned32 *)to = *(unaligned32 *)(to + length - 4) = word;
    } else if (length) {
      to[0] = to[length / 2] = to[length - 1] = byte;
    }
    return to;
  }
  vector bytes = splat(byte);
  if (length <= 32) {
    store(to, bytes), store(to + length - 16, bytes);
  } else if (length <= BLOCK) {
    store(to, bytes), store(to + 16, bytes);
    store(to + length - 32, bytes), store(to + length - 16, bytes);
  } else if (length < LONG) {
    struct block block = {bytes, bytes, bytes, bytes};
    for (size_t i = 0; i < length - BLOCK; i += BLOCK) store_block(to + i, block);
    store_block(to + length - BLOCK, block);
  } else {
    __wzc_memory_fill(to, byte, length);
  }
  return to;
}

weak void explicit_bzero(void *to, size_t length) { memset(to, 0, length); }
