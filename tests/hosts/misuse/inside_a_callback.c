// A running instance cannot be reset, cleared or frozen. Deleting it stops it, and frees it later.
// guest: ../probe.wat

#include "probe.h"

static int32_t reset(probe *guest, int32_t value) {
  wzc_instance *instance = probe_instance(guest);
  wzc_snapshot *snapshot;
  CHECK_STATUS(wzc_reset(instance), WZC_ERROR_BUSY);
  CHECK_STATUS(wzc_snapshot_new(instance, &snapshot), WZC_ERROR_BUSY);
  wzc_raise(instance);
  wzc_clear_trap(instance);
  return value;
}

static int32_t delete(probe *guest, int32_t value) {
  probe_delete(guest);
  /* Its slot must not be given away yet. */
  probe *other = new_probe();
  CHECK(other != guest);
  probe_delete(other);
  return value;
}

static void delete_in_callback(void) {
  int32_t result;
  CHECK_STATUS(probe_call_host(new_probe_with(NULL, delete), 1, &result), WZC_TRAP_HOST);
}

int main(void) {
  int32_t result;
  probe *guest = new_probe_with(NULL, reset);
  CHECK_RESULT(1, probe_count, guest);
  CHECK_STATUS(probe_call_host(guest, 1, &result), WZC_TRAP_HOST);
  CHECK_EQUAL(counter_of(guest), 1);

  wzc_set_pool_size(0);
  for (int round = 0; round < 10; round++) delete_in_callback();
  long mappings = current_usage().mappings;
  for (int round = 0; round < 500; round++) delete_in_callback();
  CHECK(current_usage().mappings <= mappings + 8);
}
