// The kernel may open a part of a range and then refuse the rest. No page of a growth that failed
// stays open, to this tenant of the slot or to the next.
// guest: ../probe.wat

#include <sys/mman.h>
#include <sys/resource.h>

#include "probe.h"

int main(void) {
  int32_t result;
  probe *guest = new_probe();
  /* This splits the mapping, as strict overcommit does once a memory has grown and shrunk. */
  char *end = (char *)wzc_memory(probe_instance(guest), 0, PAGE) + PAGE;
  CHECK(madvise(end, PAGE, MADV_DONTDUMP) == 0);
  CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){1024 * MIB, 1024 * MIB}) == 0);

  CHECK_RESULT(-1, probe_grow, guest, 30000);
  CHECK_TRAP(guest, probe_store(guest, PAGE, 7), WZC_TRAP_OUT_OF_BOUNDS);
  CHECK_TRAP(guest, probe_load(guest, PAGE, &result), WZC_TRAP_OUT_OF_BOUNDS);
  CHECK_RESULT(1, probe_grow, guest, 1);
  CHECK_RESULT(0, probe_load, guest, PAGE);
}
