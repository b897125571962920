// What the allocator of guests expects of its surroundings. heap.c includes it.
#ifndef MACHINE_H
#define MACHINE_H

#include <stddef.h>

#define weak static __attribute__((unused))
#define weak_alias(name, alias) extern int alias##_is_unused
#define PAGESIZE 4096
#define WASM_PAGE 65536
#define FIRST_HEAP ((char *)0)
#define FIRST_HEAP_END ((char *)0)

// Adds pages to the heap, and returns the number of the first, or -1.
static long __wzc_memory_grow(size_t pages);

#endif
