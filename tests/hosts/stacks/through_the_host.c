// Recursion through the host ends in a trap, and a callback always has the stack it was promised.
// guest: ../probe.wat

#include <alloca.h>

#include "probe.h"

static size_t promised;
static long calls;

static int32_t call_again(probe *guest, int32_t depth) {
  int32_t result;
  calls++;
  CHECK_STATUS(probe_call_host(guest, depth + 1, &result), WZC_TRAP_STACK_EXHAUSTED);
  return 0;
}

static int32_t use_all_the_stack(probe *guest, int32_t value) {
  size_t size = promised - 128;
  volatile char *bytes = alloca(size);
  for (size_t left = size; left >= KIB; left -= KIB) bytes[left - 1] = 1;
  bytes[0] = 1;
  calls++;
  return echo(guest, value);
}

static void *recurse_through_the_host(void *unused) {
  probe *guest = new_probe_with(NULL, call_again);
  calls = 0;
  call_again(guest, 0);
  CHECK(calls > 20);
  CHECK_EQUAL(counter_of(guest), 0);
  probe_delete(guest);
  return unused;
}

static void *call_at_each_level(void *options) {
  probe *guest = new_probe_with(options, use_all_the_stack);
  calls = 0;
  CHECK_STATUS(probe_recurse_calling(guest), WZC_TRAP_STACK_EXHAUSTED);
  CHECK(calls > 20);
  probe_delete(guest);
  return NULL;
}

int main(void) {
  recurse_through_the_host(NULL);
  run_on_thread(64 * KIB, recurse_through_the_host, NULL);

  promised = 16 * KIB;
  run_on_thread(64 * KIB, call_at_each_level, NULL);

  wzc_options options = WZC_OPTIONS_INIT;
  options.callback_stack = promised = 200 * KIB;
  run_on_thread(256 * KIB, call_at_each_level, &options);
}
