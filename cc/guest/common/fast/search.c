// Comparing and searching bytes. Short lengths take no loop.
#include <string.h>
#include <strings.h>

#include "vectors.h"

static inline vector same_bytes(const unsigned char *a, const unsigned char *b, size_t i) {
  return same_lanes(load(a + i), load(b + i));
}

weak int memcmp(const void *left, const void *right, size_t length) {
  const unsigned char *a = left, *b = right;
  size_t i = 0;
  if (length >= VECTOR) {
    for (; i + BLOCK < length; i += BLOCK) {
      vector same = same_bytes(a, b, i) & same_bytes(a, b, i + 16) & same_bytes(a, b, i + 32) &
                    same_bytes(a, b, i + 48);
      if (top_bits(same) != ALL_LANES) break;
    }
    for (size_t last = length - VECTOR;; i += VECTOR) {
      if (i > last) i = last;
      unsigned different = equal(load(a + i), load(b + i)) ^ ALL_LANES;
      if (different) return i += first(different), a[i] - b[i];
      if (i == last) return 0;
    }
  }
  if (length >= 4) {
    uint64_t different;
    if (length >= 8) {
      different = *(unaligned64 *)a ^ *(unaligned64 *)b;
      if (!different) i = length - 8, different = *(unaligned64 *)(a + i) ^ *(unaligned64 *)(b + i);
    } else {
      different = *(unaligned32 *)a ^ *(unaligned32 *)b;
      if (!different) i = length - 4, different = *(unaligned32 *)(a + i) ^ *(unaligned32 *)(b + i);
    }
    if (!different) return 0;
    i += __builtin_ctzll(different) / 8;
    return a[i] - b[i];
  }
  for (; i < length; i++) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}
weak_alias(memcmp, bcmp);

// The length may be more than there is memory, if the byte comes first.
weak void *memchr(const void *start, int byte, size_t length) {
  if (!length) return NULL;
  vector wanted = splat(byte);
  const char *text = start, *next = align_down(text);
  unsigned found = equal(load(next), wanted) >> (text - next);
  size_t i = 0;
  while (!found) {
    next += VECTOR;
    if ((i = next - text) >= length) return NULL;
    found = equal(load(next), wanted);
  }
  i += first(found);
  return i < length ? (char *)text + i : NULL;
}

weak void *memmem(const void *start, size_t length, const void *wanted, size_t wanted_length) {
  if (wanted_length > length) return NULL;
  if (!wanted_length) return (void *)start;
  const char *text = start, *needle = wanted;
  size_t last = wanted_length - 1, places = length - last, i = 0;
  // Only a place with the right first and last byte is compared in full.
  vector head = splat(needle[0]), tail = splat(needle[last]);
  for (; i + VECTOR <= places; i += VECTOR) {
    unsigned likely = equal(load(text + i), head) & equal(load(text + i + last), tail);
    for (; likely; likely &= likely - 1) {
      const char *place = text + i + first(likely);
      if (!memcmp(place, needle, last)) return (void *)place;
    }
  }
  for (; i < places; i++) {
    if (text[i] == *needle && !memcmp(text + i, needle, wanted_length)) return (void *)(text + i);
  }
  return NULL;
}
