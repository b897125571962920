// A worker thread that starts with all signals blocked, as in many servers, can run guests.
// guest: ../probe.wat

#include <signal.h>

#include "probe.h"

static void *work(void *guest) {
  CHECK_OK(wzc_prepare_thread());
  check_each_kind_of_trap(guest);
  check_interrupt(guest);

  /* It may block them later too, if it then says so. */
  sigset_t blocked;
  sigfillset(&blocked);
  pthread_sigmask(SIG_BLOCK, &blocked, NULL);
  CHECK_OK(wzc_prepare_thread());
  CHECK_OK(wzc_reset(probe_instance(guest)));
  check_each_kind_of_trap(guest);

  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  CHECK(sigismember(&blocked, SIGTERM));
  return NULL;
}

int main(void) {
  probe *guest = new_probe();
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  run_on_thread(64 * KIB, work, guest);
}
