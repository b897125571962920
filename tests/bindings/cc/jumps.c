/* prints: 3 frames, then 42; zero becomes 1 */
#include <setjmp.h>
#include <stdio.h>

static jmp_buf target;
static volatile int frames;

__attribute__((noinline)) static void descend(int depth, int value) {
  frames++;
  if (depth == 1) longjmp(target, value);
  descend(depth - 1, value);
  frames = -1;
}

int main(void) {
  int value = setjmp(target);
  if (!value) descend(3, 42);
  printf("%d frames, then %d; ", frames, value);
  value = setjmp(target);
  if (!value) descend(1, 0);
  printf("zero becomes %d\n", value);
  return 0;
}
