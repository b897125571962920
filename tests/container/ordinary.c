/* An ordinary library, with what no module may have. A loader that ran any of it would print. */

#include <stdio.h>

__thread int counter;

__attribute__((constructor)) static void count(void) { printf("ran %d\n", ++counter); }

static void (*resolve(void))(void) { return count; }

void chosen(void) __attribute__((ifunc("resolve")));
