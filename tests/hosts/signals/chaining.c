// A crash handler that was there before sees each fault of the host's, and none of the guest's.
// guest: ../probe.wat
// guest: ../../cases/trap_in_foreign_host.wat

#include <setjmp.h>
#include <signal.h>

#include "foreign/many_traps.h"

static sigjmp_buf recovery;
static volatile int faults;
static void *volatile fault_address;
static volatile int zero;

static void on_fault(int signal, siginfo_t *info, void *context) {
  (void)context;
  faults++;
  fault_address = info->si_addr;
  siglongjmp(recovery, signal);
}

static void on_plain_signal(int signal) { siglongjmp(recovery, signal); }

#define CHECK_REACHES_HOST(statement, expected) \
  do {                                          \
    int signal_ = sigsetjmp(recovery, 1);       \
    if (signal_ == 0) statement;                \
    CHECK_EQUAL(signal_, expected);             \
  } while (0)

static int32_t fault_in_callback(probe *guest, int32_t value) {
  volatile char *past_the_end = (char *)wzc_memory(probe_instance(guest), 0, PAGE) + PAGE;
  CHECK_REACHES_HOST(*past_the_end = 1, SIGSEGV);
  CHECK(fault_address == past_the_end);
  return value;
}

int main(void) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGBUS, &action, NULL);
  sigaction(SIGFPE, &action, NULL);
  signal(SIGILL, on_plain_signal);
  signal(SIGURG, on_plain_signal);

  many_traps();
  CHECK_EQUAL(faults, 0);

  CHECK_REACHES_HOST(*(volatile char *)(intptr_t)zero = 1, SIGSEGV);
  CHECK_REACHES_HOST(zero = 7 / zero, SIGFPE);
  CHECK_REACHES_HOST(__builtin_trap(), SIGILL);
  CHECK_REACHES_HOST(raise(SIGBUS), SIGBUS);
  CHECK_REACHES_HOST(raise(SIGURG), SIGURG);
  CHECK_RESULT(1, probe_call_host, new_probe_with(NULL, fault_in_callback), 1);
  CHECK_EQUAL(faults, 4);

  many_traps();
}
