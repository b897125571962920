// A host that owns its signals keeps its handlers, on an alternate stack, and asks wzc first.
// guest: ../probe.wat

#include <signal.h>

#include "probe.h"

static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGUSR2};
static volatile int claimed, declined;

static void handler(int signal, siginfo_t *info, void *context) {
  if (wzc_handle_signal(signal, info, context))
    claimed++;
  else
    declined++;
}

int main(void) {
  static char alternate[64 * KIB];
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  for (int n = 0; n < 5; n++) sigaction(signals[n], &action, NULL);

  wzc_signal_options options = WZC_SIGNAL_OPTIONS_INIT;
  options.host_handles_faults = options.host_handles_interrupts = 1;
  options.interrupt_signal = SIGUSR2;
  CHECK_OK(wzc_configure_signals(&options));

  probe *guest = new_probe();
  check_each_kind_of_trap(guest);
  CHECK_EQUAL(claimed, 4);
  check_interrupt(guest);
  CHECK_EQUAL(declined, 0);

  raise(SIGSEGV);
  raise(SIGUSR2);
  CHECK_EQUAL(declined, 2);

  for (int n = 0; n < 5; n++) {
    sigaction(signals[n], NULL, &action);
    CHECK(action.sa_sigaction == handler);
  }
  sigaction(SIGURG, NULL, &action);
  CHECK(action.sa_handler == SIG_DFL);

  wzc_signal_options defaults = WZC_SIGNAL_OPTIONS_INIT;
  CHECK_STATUS(wzc_configure_signals(&defaults), WZC_ERROR_BUSY);
}
