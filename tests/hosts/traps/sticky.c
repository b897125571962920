// The first trap sticks until it is cleared, which keeps the state, or the instance is reset.
// guest: ../probe.wat

#include "probe.h"

static int32_t raise_if(probe *guest, int32_t condition) {
  if (condition) wzc_raise(probe_instance(guest));
  return 42;
}

int main(void) {
  probe *guest = new_probe_with(NULL, raise_if);
  wzc_instance *instance = probe_instance(guest);
  int32_t result;

  CHECK_RESULT(42, probe_call_host, guest, 0);
  CHECK_OK(probe_store(guest, 16, 7));
  CHECK_RESULT(1, probe_grow, guest, 1);
  CHECK_STATUS(probe_call_host(guest, 1, &result), WZC_TRAP_HOST);

  CHECK_STATUS(probe_crash(guest), WZC_TRAP_HOST);
  CHECK_STATUS(probe_count(guest, &result), WZC_TRAP_HOST);
  CHECK_EQUAL(probe_add_unchecked(guest, 2, 3), 0);
  wzc_interrupt(instance);
  CHECK_STATUS(wzc_trap_status(instance), WZC_TRAP_HOST);
  CHECK_EQUAL(counter_of(guest), 1);

  wzc_clear_trap(instance);
  CHECK_RESULT(7, probe_load, guest, 16);
  CHECK_RESULT(2, probe_count, guest);
  CHECK_EQUAL(probe_divide_unchecked(guest, 1, 0), 0);
  CHECK_STATUS(wzc_trap_status(instance), WZC_TRAP_DIVIDE_BY_ZERO);

  CHECK_OK(wzc_reset(instance));
  CHECK(memcmp(wzc_memory(instance, 16, 7), "initial", 7) == 0);
  CHECK_RESULT(1, probe_count, guest);
  CHECK_STATUS(probe_load(guest, PAGE, &result), WZC_TRAP_OUT_OF_BOUNDS);
}
