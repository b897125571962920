// What common/fast needs of x86-64, with the SSE2 that every guest may use.
#pragma once

#include <emmintrin.h>

#include "stand_ins.h"

#define FIRST_HEAP ((char *)0)
#define FIRST_HEAP_END ((char *)0)

typedef __m128i vector;

static inline vector load(const void *from) { return _mm_loadu_si128(from); }
static inline void store(void *to, vector value) { _mm_storeu_si128(to, value); }
static inline vector splat(int byte) { return _mm_set1_epi8(byte); }
static inline vector same_lanes(vector a, vector b) { return _mm_cmpeq_epi8(a, b); }
static inline vector least_lanes(vector a, vector b) { return _mm_min_epu8(a, b); }
static inline unsigned top_bits(vector a) { return _mm_movemask_epi8(a); }
