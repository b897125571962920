// An interrupt waits for a callback, and does not fail its read. On an idle guest it stays pending.
// guest: ../probe.wat

#include "probe.h"

static int started[2], released[2];
static int finished;

static int32_t block(probe *guest, int32_t value) {
  char byte = 0;
  CHECK(write(started[1], &byte, 1) == 1);
  CHECK(read(released[0], &byte, 1) == 1);
  CHECK_STATUS(wzc_trap_status(probe_instance(guest)), WZC_TRAP_INTERRUPTED);
  finished = 1;
  return value;
}

static void *interrupt_and_release(void *guest) {
  char byte;
  CHECK(read(started[0], &byte, 1) == 1);
  interrupt_soon(guest);
  usleep(30000);
  CHECK(write(released[1], &byte, 1) == 1);
  return NULL;
}

int main(void) {
  int32_t result;
  CHECK(pipe(started) == 0 && pipe(released) == 0);
  probe *guest = new_probe_with(NULL, block);

  pthread_t thread = start_thread(interrupt_and_release, guest);
  CHECK_STATUS(probe_call_host(guest, 0, &result), WZC_TRAP_INTERRUPTED);
  pthread_join(thread, NULL);
  CHECK(finished);
  CHECK_EQUAL(counter_of(guest), 0);

  wzc_clear_trap(probe_instance(guest));
  wzc_interrupt(probe_instance(guest));
  CHECK_STATUS(probe_count(guest, &result), WZC_TRAP_INTERRUPTED);
  wzc_clear_trap(probe_instance(guest));
  CHECK_RESULT(1, probe_count, guest);
}
