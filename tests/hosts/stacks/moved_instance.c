// An instance follows its caller from stack to stack, even to one that lies inside a dead thread's.
// guest: ../probe.wat

#include <sys/mman.h>

#include "probe.h"

static int32_t depth;

static void *recurse(void *guest) {
  CHECK_STATUS(probe_recurse(guest), WZC_TRAP_STACK_EXHAUSTED);
  depth = counter_of(guest);
  CHECK_OK(wzc_reset(probe_instance(guest)));
  return NULL;
}

static void recurse_on(char *stack, size_t size, probe *guest) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  CHECK(pthread_attr_setstack(&attributes, stack, size) == 0);
  CHECK(pthread_create(&thread, &attributes, recurse, guest) == 0);
  pthread_join(thread, NULL);
}

int main(void) {
  probe *guest = new_probe();
  for (int round = 0; round < 3; round++) {
    recurse(guest);
    run_on_thread(64 * KIB, recurse, guest);
    CHECK(depth > 100);
    run_on_thread(MIB, recurse, guest);
  }

  char *stack = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  recurse_on(stack, MIB, guest);
  int32_t on_the_large_stack = depth;
  CHECK(mprotect(stack, MIB - 64 * KIB, PROT_NONE) == 0);
  recurse_on(stack + MIB - 64 * KIB, 64 * KIB, guest);
  CHECK(depth > 100 && depth < on_the_large_stack);
}
