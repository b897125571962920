#include "shelf.h"

#include <stddef.h>

struct shelf_state {
  int pages;
};

#ifdef __wasm__
/* The C library's would make the compiled module several times as large. */
void *malloc(size_t size) {
  static _Alignas(8) char heap[1024];
  static size_t used;
  if (size > 64 || used > sizeof heap - 64) return NULL;
  return heap + (used += 64) - 64;
}

void free(void *block) { (void)block; }
#endif

shelf_state *shelf_open(void) {
  static shelf_state state = {100};
  return &state;
}

int shelf_read(shelf_state *state, book *item, reader read) {
  item->cover = HARD;
  item->lent = true;
  item->rating -= 3;
  item->marks[1] = item->printed + item->title[0];
  item->size.width *= 2;
  return read(item, state->pages);
}

void shelf_collapse(void) { __builtin_trap(); }
