// Without a handler of its own, a host still dies of its own faults, and of signals sent to it.
// guest: ../probe.wat

#include <signal.h>

#include "probe.h"

static probe *guest;
static volatile int zero;

static int32_t write_through_null(probe *caller, int32_t value) {
  *(volatile char *)(intptr_t)zero = 1;
  return echo(caller, value);
}

static void fault(void) { write_through_null(NULL, 0); }
static void divide(void) { zero = 7 / zero; }
static void fault_in_callback(void) { probe_call_host_unchecked(guest, 0); }

static void *send_signal(void *thread) {
  usleep(20000);
  pthread_kill(*(pthread_t *)thread, SIGSEGV);
  return NULL;
}

static void be_sent_a_signal_in_guest_code(void) {
  pthread_t self = pthread_self();
  start_thread(send_signal, &self);
  probe_spin_unchecked(guest);
}

int main(void) {
  guest = new_probe_with(NULL, write_through_null);
  check_each_kind_of_trap(guest);
  CHECK_EQUAL(run_in_child(fault), 128 + SIGSEGV);
  CHECK_EQUAL(run_in_child(divide), 128 + SIGFPE);
  CHECK_EQUAL(run_in_child(fault_in_callback), 128 + SIGSEGV);
  CHECK_EQUAL(run_in_child(be_sent_a_signal_in_guest_code), 128 + SIGSEGV);
}
