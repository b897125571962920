// The heap of one thread.
//
// A chunk is a word of size and flags, and then the caller's bytes. A free chunk repeats its size
// in its last word, and never touches another free chunk or the top, which is the unused end of the
// heap. Small chunks are freed to lists of their own size, and still count as used. They are merged
// when the heap would otherwise grow, and at a large request if there are many: a long list soon
// comes to be in no order, and what is made from it then misses the cache.
#include <errno.h>
#include <limits.h>
#include <machine.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct chunk {
  size_t head;
  struct chunk *next, *previous;
};

enum { USED = 1, FOLLOWS_FREE = 2, FLAGS = 15 };
enum { HEADER = sizeof(size_t), ALIGNMENT = 16, SMALLEST = 4 * HEADER };
// Below SMALL each size has a bin. From there, each power of two has 1 << SPLIT_BITS.
enum { SMALL_BITS = 10, SMALL = 1 << SMALL_BITS, SPLIT_BITS = 3, BINS = 256 };
// How many chunks of a bin that holds several sizes are tried.
enum { TRIES = 8 };
// How many bytes in the lists of small chunks are many.
enum { MANY_QUICK_BYTES = 32 << 10 };
#define LARGEST 0xfff00000UL

static struct {
  struct chunk *quick[SMALL / ALIGNMENT];
  size_t quick_bytes;
  char *top, *end;
  // Nothing has been written above both this and the top.
  char *highest_top;
  size_t pages;
  uint64_t filled_bins[BINS / 64];
  struct chunk *bins[BINS];
} heap;

static size_t size_of(const struct chunk *chunk) { return chunk->head & ~(size_t)FLAGS; }
static struct chunk *at(void *start, ptrdiff_t offset) { return (void *)((char *)start + offset); }
static struct chunk *chunk_of(void *block) { return at(block, -HEADER); }
static void *block_of(struct chunk *chunk) { return at(chunk, HEADER); }
static size_t top_size(void) { return heap.end - heap.top; }

static size_t size_for(size_t length) {
  size_t size = (length + HEADER + ALIGNMENT - 1) & -ALIGNMENT;
  return size < SMALLEST ? SMALLEST : size;
}

static size_t bin_for(size_t size) {
  if (size < SMALL) return size / ALIGNMENT;
  size_t power = 63 - __builtin_clzll(size);
  size_t split = size >> (power - SPLIT_BITS) & ((1 << SPLIT_BITS) - 1);
  return SMALL / ALIGNMENT + ((power - SMALL_BITS) << SPLIT_BITS) + split;
}

static void add_to_bin(struct chunk *chunk, size_t size) {
  size_t bin = bin_for(size);
  *chunk = (struct chunk){size, heap.bins[bin], NULL};
  at(chunk, size - HEADER)->head = size;
  at(chunk, size)->head |= FOLLOWS_FREE;
  if (chunk->next) chunk->next->previous = chunk;
  heap.bins[bin] = chunk;
  heap.filled_bins[bin / 64] |= 1ULL << bin % 64;
}

static void remove_from_bin(struct chunk *chunk) {
  if (chunk->next) chunk->next->previous = chunk->previous;
  if (chunk->previous) {
    chunk->previous->next = chunk->next;
    return;
  }
  size_t bin = bin_for(size_of(chunk));
  if (!(heap.bins[bin] = chunk->next)) heap.filled_bins[bin / 64] &= ~(1ULL << bin % 64);
}

static __attribute__((noinline)) void release(struct chunk *chunk) {
  if (!(chunk->head & USED)) __builtin_trap();
  size_t size = size_of(chunk);
  struct chunk *after = at(chunk, size);
  chunk->head &= ~USED;
  if (chunk->head & FOLLOWS_FREE) {
    size_t before = at(chunk, -HEADER)->head;
    remove_from_bin(chunk = at(chunk, -before));
    size += before;
  }
  if ((char *)after == heap.top) {
    if (heap.top > heap.highest_top) heap.highest_top = heap.top;
    heap.top = (char *)chunk;
    return;
  }
  if (!(after->head & USED)) {
    remove_from_bin(after);
    size += size_of(after);
  }
  add_to_bin(chunk, size);
}

// Frees what a used chunk has beyond `size`.
static void trim(struct chunk *chunk, size_t size) {
  size_t excess = size_of(chunk) - size;
  if (excess < SMALLEST) return;
  chunk->head -= excess;
  at(chunk, size)->head = excess | USED;
  release(at(chunk, size));
}

static void merge_quick_lists(void) {
  heap.quick_bytes = 0;
  for (size_t i = 0; i < SMALL / ALIGNMENT; i++) {
    for (struct chunk *chunk; (chunk = heap.quick[i]);) {
      heap.quick[i] = chunk->next;
      release(chunk);
    }
  }
}

// Makes the top at least this large. It moves if something else has grown the memory.
static int grow(size_t size) {
  if (!heap.top && (size_t)(FIRST_HEAP_END - FIRST_HEAP) > 4 * ALIGNMENT) {
    heap.top = FIRST_HEAP + (-(uintptr_t)(FIRST_HEAP + HEADER) & (ALIGNMENT - 1));
    heap.end = FIRST_HEAP_END - HEADER;
  }
  while (top_size() < size) {
    size_t needed = (size - top_size() + ALIGNMENT + WASM_PAGE - 1) / WASM_PAGE;
    // Each growth is a system call of the host's, so take a share more than is needed.
    size_t pages = needed + heap.pages / 8 + 1;
    long first = __wzc_memory_grow(pages);
    if (first < 0 && (first = __wzc_memory_grow(pages = needed)) < 0) return 0;
    char *start = (char *)(first * WASM_PAGE);
    if (start - HEADER != heap.end) {
      // The old part ends in a word that looks like a used chunk.
      size_t rest = top_size() < SMALLEST ? 0 : top_size();
      if (heap.top) at(heap.top, rest)->head = USED;
      if (rest) add_to_bin(at(heap.top, 0), rest);
      heap.top = start + ALIGNMENT - HEADER;
    }
    heap.end = start + pages * WASM_PAGE - HEADER;
    heap.pages += pages;
  }
  return 1;
}

static struct chunk *find_free(size_t size) {
  size_t bin = bin_for(size);
  struct chunk *chunk = heap.bins[bin];
  for (int tries = 0; chunk && tries < TRIES; tries++, chunk = chunk->next) {
    if (size_of(chunk) >= size) return chunk;
  }
  uint64_t larger = -2ULL << bin % 64;
  for (size_t word = bin / 64; word < BINS / 64; word++, larger = -1ULL) {
    uint64_t filled = heap.filled_bins[word] & larger;
    if (filled) return heap.bins[word * 64 + __builtin_ctzll(filled)];
  }
  return NULL;
}

static __attribute__((noinline)) void *allocate_slowly(size_t length) {
  if (length > LARGEST) return errno = ENOMEM, NULL;
  size_t size = size_for(length);
  if (size >= SMALL && heap.quick_bytes > MANY_QUICK_BYTES) merge_quick_lists();
  struct chunk *chunk = find_free(size);
  if (!chunk && top_size() < size) {
    merge_quick_lists();
    if (!(chunk = find_free(size)) && !grow(size)) return errno = ENOMEM, NULL;
  }
  if (chunk) {
    remove_from_bin(chunk);
    size_t excess = size_of(chunk) - size;
    if (excess >= SMALLEST) {
      add_to_bin(at(chunk, size), excess);
    } else {
      size += excess;
      at(chunk, size)->head &= ~FOLLOWS_FREE;
    }
  } else {
    chunk = at(heap.top, 0);
    heap.top += size;
  }
  chunk->head = size | USED;
  return block_of(chunk);
}

static inline void *allocate(size_t length) {
  if (length > SMALL - ALIGNMENT - HEADER) return allocate_slowly(length);
  struct chunk **list = &heap.quick[size_for(length) / ALIGNMENT], *chunk = *list;
  if (!chunk) return allocate_slowly(length);
  *list = chunk->next;
  heap.quick_bytes -= size_for(length);
  return block_of(chunk);
}

static inline void deallocate(void *block) {
  if (!block) return;
  struct chunk *chunk = chunk_of(block);
  if (chunk->head >= SMALL) {
    release(chunk);
    return;
  }
  struct chunk **list = &heap.quick[chunk->head / ALIGNMENT];
  chunk->next = *list;
  *list = chunk;
  heap.quick_bytes += size_of(chunk);
}

weak void *malloc(size_t length) { return allocate(length); }

weak void free(void *block) { deallocate(block); }

weak void *calloc(size_t count, size_t size) {
  size_t length;
  if (__builtin_mul_overflow(count, size, &length)) return errno = ENOMEM, NULL;
  char *untouched = heap.top > heap.highest_top ? heap.top : heap.highest_top;
  // A memory that is imported need not start with zeros.
  if (untouched < FIRST_HEAP_END) untouched = FIRST_HEAP_END;
  char *block = allocate(length);
  if (!block) return NULL;
  // Pages that the guest never touches cost the host nothing.
  size_t dirty = block < untouched ? untouched - block : 0;
  return memset(block, 0, dirty < length ? dirty : length);
}

// Makes a used chunk at least this large, if there is room after it.
static int extend(struct chunk *chunk, size_t size) {
  size_t missing = size - size_of(chunk);
  struct chunk *after = at(chunk, size_of(chunk));
  if ((char *)after == heap.top) {
    if (!grow(missing) || (char *)after != heap.top) return 0;
    heap.top += missing;
    chunk->head += missing;
    return 1;
  }
  if (after->head & USED || size_of(after) < missing) return 0;
  remove_from_bin(after);
  chunk->head += size_of(after);
  at(chunk, size_of(chunk))->head &= ~FOLLOWS_FREE;
  return 1;
}

weak void *realloc(void *block, size_t length) {
  if (!block) return allocate(length);
  // As in glibc.
  if (!length) return deallocate(block), NULL;
  if (length > LARGEST) return errno = ENOMEM, NULL;
  struct chunk *chunk = chunk_of(block);
  size_t size = size_for(length);
  if (size <= size_of(chunk) || extend(chunk, size)) return trim(chunk, size), block;
  void *moved = allocate(length);
  if (!moved) return NULL;
  memcpy(moved, block, size_of(chunk) - HEADER);
  deallocate(block);
  return moved;
}

weak void *reallocarray(void *block, size_t count, size_t size) {
  size_t length;
  if (__builtin_mul_overflow(count, size, &length)) return errno = ENOMEM, NULL;
  return realloc(block, length);
}

weak void *memalign(size_t alignment, size_t length) {
  if (alignment & (alignment - 1)) return errno = EINVAL, NULL;
  if (alignment <= ALIGNMENT) return allocate(length);
  if (length > LARGEST || alignment > LARGEST - length) return errno = ENOMEM, NULL;
  size_t size = size_for(length);
  char *block = allocate(size + alignment + SMALLEST);
  if (!block) return NULL;
  struct chunk *chunk = chunk_of(block);
  if ((uintptr_t)block % alignment) {
    size_t skipped = SMALLEST + (-(uintptr_t)(block + SMALLEST) & (alignment - 1));
    struct chunk *before = chunk;
    chunk = at(before, skipped);
    chunk->head = (size_of(before) - skipped) | USED;
    before->head -= size_of(chunk);
    release(before);
  }
  trim(chunk, size);
  return block_of(chunk);
}

weak void *aligned_alloc(size_t alignment, size_t length) { return memalign(alignment, length); }

weak void *valloc(size_t length) { return memalign(PAGESIZE, length); }

weak int posix_memalign(void **result, size_t alignment, size_t length) {
  if (alignment < sizeof(void *) || alignment & (alignment - 1)) return EINVAL;
  void *block = memalign(alignment, length);
  if (block) *result = block;
  return block ? 0 : ENOMEM;
}

weak size_t malloc_usable_size(void *block) {
  return block ? size_of(chunk_of(block)) - HEADER : 0;
}

// musl's own, for when a guest brings another malloc.
void *__libc_malloc(size_t length) { return allocate(length); }
void __libc_free(void *block) { deallocate(block); }
weak_alias(calloc, __libc_calloc);
weak_alias(realloc, __libc_realloc);
