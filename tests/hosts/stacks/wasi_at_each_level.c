// The stack runs out in guest code, never in the system interface. That needs no set-up.
// guest: ../../cases/recursion_with_host_calls.wat

#include "recursion_with_host_calls.wzc.h"
#include "support.h"

static void *recurse(void *unused) {
  recursion_with_host_calls *guest;
  int32_t result;
  CHECK_OK(recursion_with_host_calls_new(NULL, NULL, &guest));
  CHECK_STATUS(recursion_with_host_calls_run(guest, &result), WZC_TRAP_STACK_EXHAUSTED);
  recursion_with_host_calls_delete(guest);
  return unused;
}

int main(void) {
  recurse(NULL);
  run_on_thread(64 * KIB, recurse, NULL);
}
