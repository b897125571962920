// Endless recursion is a trap on the main thread, whatever its limit, and on small threads.
// guest: ../../cases/endless_recursion.wat
// run: ./host && (ulimit -s 256 && ./host) && (ulimit -s $(ulimit -Hs) && ./host)

#include "endless_recursion.wzc.h"
#include "support.h"

static void *recurse(void *unused) {
  endless_recursion *guest;
  int64_t result;
  CHECK_OK(endless_recursion_new(NULL, NULL, &guest));
  for (int round = 0; round < 3; round++) {
    CHECK_STATUS(endless_recursion_run(guest, &result), WZC_TRAP_STACK_EXHAUSTED);
    wzc_clear_trap(endless_recursion_instance(guest));
  }
  endless_recursion_delete(guest);
  return unused;
}

int main(void) {
  recurse(NULL);
  /* The smallest has no room for the guest at all. */
  for (size_t size = 16 * KIB; size <= 256 * KIB; size *= 2) run_on_thread(size, recurse, NULL);
}
