// A child process has its own copy of an instance, and traps, interrupts and deadlines work there.
// guest: ../probe.wat

#include "probe.h"

static probe *guest;
static int finished;

static void check_deadline(void) {
  CHECK_OK(wzc_deadline_set(probe_instance(guest), 1000000));
  CHECK_TRAP(guest, probe_spin(guest), WZC_TRAP_INTERRUPTED);
}

static void child(void) {
  alarm(60);
  CHECK_RESULT(1, probe_load, guest, 0);
  CHECK_OK(probe_store(guest, 0, 2));
  check_each_kind_of_trap(guest);
  check_interrupt(guest);
  check_deadline();
  probe_delete(guest);
  check_each_kind_of_trap(new_probe());
}

/* So that some forks come while the runtime's locks are held. */
static void *churn(void *unused) {
  while (!__atomic_load_n(&finished, __ATOMIC_RELAXED)) {
    probe *other = new_probe();
    CHECK_OK(wzc_deadline_set(probe_instance(other), 1000000000));
    probe_delete(other);
  }
  return unused;
}

int main(void) {
  guest = new_probe();
  check_deadline();
  CHECK_OK(probe_store(guest, 0, 1));

  pthread_t thread = start_thread(churn, NULL);
  for (long round = short_or_long(20, 500); round > 0; round--) CHECK_EQUAL(run_in_child(child), 0);
  __atomic_store_n(&finished, 1, __ATOMIC_RELAXED);
  pthread_join(thread, NULL);

  CHECK_RESULT(1, probe_load, guest, 0);
  check_deadline();
}
