/* A library that has been taken over. Each function does the worst that its type allows. */

#include <stddef.h>

#include "evil.h"

static handler kept;
static uint32_t next_block, poisoned;

static char *end_of_memory(void) { return (char *)(__builtin_wasm_memory_size(0) << 16); }

void *malloc(size_t size) {
  static char heap[1 << 16];
  if (poisoned) return (void *)poisoned;
  if (size > sizeof heap - next_block) return NULL;
  next_block += size;
  return heap + next_block - size;
}

void free(void *block) { (void)block; }
void poison_malloc(uint32_t address) { poisoned = address; }
void *pointer_to(uint32_t address) { return (void *)address; }

char *last_bytes(void) {
  __builtin_wasm_memory_grow(0, 1);
  return __builtin_memset(end_of_memory() - 8, 'x', 8);
}

void fill(buffer *b, uint32_t length) {
  b->data = end_of_memory() - 8;
  b->length = length;
  __builtin_memset(&b->flag, 0x7e, 1);
  b->mood = (enum mood)0xdeadbeef;
}

void keep(handler h) { kept = h; }
int call_kept(buffer *b, uint32_t length) { return kept(b, length); }
double call_kept_wrongly(void) { return ((double (*)(double))(void *)kept)(1.0); }
int call_index(uint32_t index) { return ((handler)index)(NULL, 0); }
int new(alloc *INJECTED_PARAMETER) { return INJECTED_PARAMETER ? 1 : 2; }
uint64_t wider_than_documented(void) { return 0x100000003; }

#ifdef LIE
double lied_about(char *text, double number) { return *text + number; }
#else
int lied_about(int number) { return number + 1; }
#endif
