/* What each host with signal handlers of its own has its guests do. */

#include "probe.h"
#include "trap_in_foreign_host.wzc.h"

void many_traps(void) {
  trap_in_foreign_host *guest;
  int32_t result;
  CHECK_OK(trap_in_foreign_host_new(NULL, NULL, &guest));
  for (int round = 0; round < 2000; round++) {
    CHECK_STATUS(trap_in_foreign_host_run(guest, &result), WZC_TRAP_DIVIDE_BY_ZERO);
    wzc_clear_trap(trap_in_foreign_host_instance(guest));
  }
  trap_in_foreign_host_delete(guest);

  probe *other = new_probe();
  check_each_kind_of_trap(other);
  check_interrupt(other);
  probe_delete(other);
}
