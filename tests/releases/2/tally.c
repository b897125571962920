/* Frozen as a linked guest of each kind, which a later wzc must still compile. */

int load(const int *from) {
  __builtin_prefetch(from + 16);
  return *from;
}

int add(int a, int b) { return a + b; }

#ifndef __wasm__
int unsupported(void) { __asm__("fld1"); return 0; }
#endif

/* The C library's would make the guest several times as large. */
void *malloc(__SIZE_TYPE__ size) { return (void)size, (void *)0; }
void free(void *block) { (void)block; }
