// What common/fast needs of Wasm.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <wasm_simd128.h>

#define weak_alias(old, new) extern __typeof__(old) new __attribute__((__weak__, __alias__(#old)))
#define WASM_PAGE 65536UL

static inline long __wzc_memory_grow(size_t pages) { return __builtin_wasm_memory_grow(0, pages); }

// These become memory.copy and memory.fill.
#define __wzc_memory_copy __builtin_memmove
#define __wzc_memory_fill __builtin_memset

// The linker leaves this much of the first pages, which may be all that there are to have.
extern char __heap_base[], __heap_end[];
#define FIRST_HEAP __heap_base
#define FIRST_HEAP_END __heap_end

typedef v128_t vector;

static inline vector load(const void *from) { return wasm_v128_load(from); }
static inline void store(void *to, vector value) { wasm_v128_store(to, value); }
static inline vector splat(int byte) { return wasm_i8x16_splat(byte); }
static inline vector same_lanes(vector a, vector b) { return wasm_i8x16_eq(a, b); }
static inline vector least_lanes(vector a, vector b) { return wasm_u8x16_min(a, b); }
static inline unsigned top_bits(vector a) { return wasm_i8x16_bitmask(a); }
