// The malloc of the whole process, in the shared memory. It is that of guests, under a lock.
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "child.h"

#define malloc unlocked_malloc
#define free unlocked_free
#define calloc unlocked_calloc
#define realloc unlocked_realloc
#define reallocarray unlocked_reallocarray
#define memalign unlocked_memalign
#define aligned_alloc unlocked_aligned_alloc
#define valloc unlocked_valloc
#define posix_memalign unlocked_posix_memalign
#define malloc_usable_size unlocked_malloc_usable_size
#define __libc_malloc unused_libc_malloc
#define __libc_free unused_libc_free
#include <malloc.c>
#undef malloc
#undef free
#undef calloc
#undef realloc
#undef reallocarray
#undef memalign
#undef aligned_alloc
#undef valloc
#undef posix_memalign
#undef malloc_usable_size

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *mapped_end;
static size_t room;

void set_heap(char *start, size_t size) { mapped_end = start, room = size; }

// The mapping grows only as needed, so that RLIMIT_AS is one limit on the heap and all else.
static long __wzc_memory_grow(size_t pages) {
  size_t size = pages * WASM_PAGE;
  if (size > room || mremap(mapped_end - PAGESIZE, PAGESIZE, PAGESIZE + size, 0) == MAP_FAILED) {
    return -1;
  }
  room -= size;
  mapped_end += size;
  return (uintptr_t)(mapped_end - size) / WASM_PAGE;
}

#define EXPORTED __attribute__((visibility("default")))
#define LOCKED(type, name, parameters, ...)     \
  EXPORTED type name parameters {               \
    pthread_mutex_lock(&lock);                  \
    type result = unlocked_##name(__VA_ARGS__); \
    pthread_mutex_unlock(&lock);                \
    return result;                              \
  }

LOCKED(void *, malloc, (size_t length), length)
LOCKED(void *, calloc, (size_t count, size_t size), count, size)
LOCKED(void *, realloc, (void *block, size_t length), block, length)
LOCKED(void *, reallocarray, (void *block, size_t count, size_t size), block, count, size)
LOCKED(void *, memalign, (size_t alignment, size_t length), alignment, length)
LOCKED(void *, aligned_alloc, (size_t alignment, size_t length), alignment, length)
LOCKED(void *, valloc, (size_t length), length)
LOCKED(int, posix_memalign, (void **out, size_t alignment, size_t length), out, alignment, length)
LOCKED(size_t, malloc_usable_size, (void *block), block)

EXPORTED void *pvalloc(size_t length) {
  return valloc(length > LARGEST ? length : (length + PAGESIZE - 1) & -PAGESIZE);
}

EXPORTED void free(void *block) {
  pthread_mutex_lock(&lock);
  unlocked_free(block);
  pthread_mutex_unlock(&lock);
}
