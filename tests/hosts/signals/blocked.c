// A worker thread that starts with all signals blocked, as in many servers, can run guests.
// guest: ../probe.wat

#include <signal.h>

#include "probe.h"

static void *work(void *guest) {
  CHECK_OK(wzc_prepare_thread());
  check_each_kind_of_trap(guest);
  check_interrupt(guest);

  sigset_t blocked;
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
