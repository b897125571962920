// A trap unwinds only to the nearest entry, so each host frame runs to its end.
// guest: ../probe.wat

#include "probe.h"

static probe *other;
static int frames_finished;

static int32_t descend(probe *guest, int32_t depth) {
  int32_t result;
  wzc_status status = depth ? probe_call_host(guest, depth - 1, &result) : probe_crash(guest);
  CHECK_STATUS(status, WZC_TRAP_UNREACHABLE);
  frames_finished++;
  return 0;
}

static int32_t crash_the_other(probe *guest, int32_t value) {
  CHECK_STATUS(probe_crash(other), WZC_TRAP_UNREACHABLE);
  return echo(guest, value);
}

int main(void) {
  other = new_probe_with(NULL, descend);
  descend(other, 5);
  CHECK_EQUAL(frames_finished, 6);
  CHECK_EQUAL(counter_of(other), 0);

  /* The trap of one instance is nothing to another further up the stack. */
  wzc_clear_trap(probe_instance(other));
  probe *guest = new_probe_with(NULL, crash_the_other);
  CHECK_RESULT(9, probe_call_host, guest, 9);
  CHECK_EQUAL(counter_of(guest), 1);
}
