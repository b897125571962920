// Sixteen bytes at a time, on either kind of guest.
#pragma once

#include <machine.h>
#include <stdint.h>

enum { VECTOR = sizeof(vector), BLOCK = 4 * VECTOR, ALL_LANES = 0xffff };

typedef uint64_t __attribute__((aligned(1))) unaligned64;
typedef uint32_t __attribute__((aligned(1))) unaligned32;

// A bit for each byte in which the two agree.
static inline unsigned equal(vector a, vector b) { return top_bits(same_lanes(a, b)); }
static inline unsigned zeros(vector a) { return equal(a, splat(0)); }
static inline unsigned first(unsigned lanes) { return __builtin_ctz(lanes); }

// The vector that holds this byte. All of it can be read, as it lies in one page.
static inline const char *align_down(const void *address) {
  return (const char *)((uintptr_t)address & -VECTOR);
}
