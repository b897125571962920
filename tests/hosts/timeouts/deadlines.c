// Deadlines stop calls and start functions, never early, and only they start a thread.
// guest: ../probe.wat

/* wat endless_start
(module (func $start (loop (br 0))) (start $start))
*/

#include "endless_start.wzc.h"
#include "probe.h"

static const uint64_t MILLISECOND = 1000000;

int main(void) {
  probe *guest = new_probe(), *other = new_probe();
  wzc_instance *instance = probe_instance(guest);
  check_each_kind_of_trap(guest);
  wzc_interrupt(instance);
  wzc_clear_trap(instance);
  CHECK_EQUAL(current_usage().threads, 1);

  /* The later deadline is set first, and the one that is replaced is the earliest. */
  CHECK_OK(wzc_deadline_set(probe_instance(other), UINT64_MAX));
  CHECK_OK(wzc_deadline_set(instance, 500 * MILLISECOND));
  double start = milliseconds();
  CHECK_OK(wzc_deadline_set(instance, 600 * MILLISECOND));
  CHECK_TRAP(guest, probe_spin(guest), WZC_TRAP_INTERRUPTED);
  CHECK(milliseconds() - start >= 600);
  CHECK_RESULT(1, probe_count, other);
  CHECK_EQUAL(current_usage().threads, 2);

  /* Neither a cancelled deadline nor that of a slot's last tenant strikes. */
  CHECK_OK(wzc_deadline_set(instance, 20 * MILLISECOND));
  wzc_deadline_cancel(instance);
  wzc_clear_trap(instance);
  CHECK_OK(wzc_deadline_set(probe_instance(other), 20 * MILLISECOND));
  probe_delete(other);
  other = new_probe();
  usleep(60000);
  CHECK_RESULT(1, probe_count, guest);
  CHECK_RESULT(1, probe_count, other);

  endless_start *never;
  wzc_options options = WZC_OPTIONS_INIT;
  options.timeout_ns = 10 * MILLISECOND;
  CHECK_STATUS(endless_start_new(&options, NULL, &never), WZC_TRAP_INTERRUPTED);
  CHECK(never == NULL);
}
