// Blocks keep their contents and never overlap, whatever else takes memory in between.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// In Wasm the break moves by whole pages.
enum { SLOTS = 500, BREAK = sizeof(long) == 4 ? 65536 : 70000 };
static struct { unsigned char *start, byte; size_t length; } slots[SLOTS];

static void check(const unsigned char *start, size_t length, int byte) {
  assert(!length || (start[0] == byte && !memcmp(start, start + 1, length - 1)));
}

static void shuffle(void) {
  for (int step = 0; step < 100000; step++) {
    __auto_type slot = &slots[rand() % SLOTS];
    size_t length = 1 + rand() % (2 << rand() % (step % 64 ? 12 : 19));
    size_t alignment = 16 << rand() % 9;
    check(slot->start, slot->length, slot->byte);
    int action = rand() % 5;
    if (action > 1) free(slot->start);
    switch (action) {
      case 2: check(slot->start = calloc(length, 1), length, 0); break;
      case 3:
        assert((uintptr_t)(slot->start = aligned_alloc(alignment, length)) % alignment == 0);
        break;
      case 4: slot->start = malloc(length); break;
      default:
        slot->start = realloc(slot->start, length);
        check(slot->start, length < slot->length ? length : slot->length, slot->byte);
    }
    assert((uintptr_t)slot->start % 16 == 0 && malloc_usable_size(slot->start) >= length);
    memset(slot->start, slot->byte = step, slot->length = length);
    if (step % 3000 == 0) memset(sbrk(BREAK), 1, BREAK);
  }
}

// Blocks that were freed in no order come back side by side, once a large one has been asked for.
static void check_order_returns(void) {
  enum { COUNT = 20000, STRIDE = 7919, LENGTH = 40 };
  static char *volatile blocks[COUNT];
  for (int i = 0; i < COUNT; i++) blocks[i] = malloc(LENGTH);
  for (int i = 0; i < COUNT; i++) free(blocks[i * STRIDE % COUNT]);
  blocks[0] = malloc(4096);
  int neighbours = 0;
  for (int i = 1; i < COUNT; i++) {
    blocks[i] = malloc(LENGTH);
    neighbours += (uintptr_t)blocks[i] - (uintptr_t)blocks[i - 1] < 2 * LENGTH;
  }
  assert(neighbours > COUNT * 9 / 10);
}

int main(void) {
  shuffle();

  // Far more than a guest has, unless freed memory is used again.
  for (int i = 0; i < 100; i++) {
    void *volatile block = malloc(100 << 20);
    assert(block);
    free(block);
  }

  check_order_returns();

  volatile size_t too_much = SIZE_MAX - 9;
  void *volatile results[] = {malloc(too_much), calloc(too_much, 4),
                              realloc(slots[0].start, too_much)};
  printf("%d %d %d %d\n", !results[0], !results[1], !results[2], errno == ENOMEM);
}
