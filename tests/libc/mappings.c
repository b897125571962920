// Anonymous mappings, whose memory the heap can use again.
#define _GNU_SOURCE
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

static unsigned char *map(size_t length) {
  unsigned char *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  assert(start != MAP_FAILED && (uintptr_t)start % PAGE == 0);
  return start;
}

int main(void) {
  // Far more than a guest has, unless freed memory is used again.
  for (int i = 0; i < 100; i++) {
    void *volatile block = malloc(100 << 20);
    assert(block);
    free(block);
    unsigned char *pages = map(100 << 20);
    assert(!munmap(pages, PAGE) && !munmap(pages + PAGE, (100 << 20) - PAGE));
  }

  unsigned char *pages = map(3 * PAGE);
  assert(!pages[0] && !memcmp(pages, pages + 1, 3 * PAGE - 1));
  memset(pages, 7, 3 * PAGE);
  pages = mremap(pages, 3 * PAGE, 9 * PAGE, MREMAP_MAYMOVE);
  assert(!madvise(pages, PAGE, MADV_DONTNEED));
  printf("%d %d %d\n", pages[0], pages[PAGE], pages[3 * PAGE]);
}
