/* Creates the guest of probe.wat, which a host names with `// guest: ../probe.wat`. */

#ifndef PROBE_H
#define PROBE_H

#include "probe.wzc.h"
#include "support.h"

typedef int32_t host_function(probe *, int32_t);

static inline int32_t echo(probe *guest, int32_t value) {
  (void)guest;
  return value;
}

static inline probe *new_probe_with(const wzc_options *options, host_function *function) {
  probe_imports imports = {function};
  probe *guest;
  CHECK_OK(probe_new(options, &imports, &guest));
  return guest;
}

static inline probe *new_probe(void) { return new_probe_with(NULL, echo); }

static inline int32_t counter_of(probe *guest) {
  wzc_value value;
  CHECK_OK(wzc_global_get(probe_instance(guest), WZC_NAME("counter"), "i32", &value));
  return value.i32;
}

/* The call traps in this way, and the guest is usable again after a reset. */
#define CHECK_TRAP(guest, call, trap)           \
  do {                                          \
    CHECK_STATUS(call, trap);                   \
    CHECK_OK(wzc_reset(probe_instance(guest))); \
  } while (0)

/* One trap for each signal that guest code raises, and one for the stack. */
static inline void check_each_kind_of_trap(probe *guest) {
  int32_t result;
  CHECK_TRAP(guest, probe_load(guest, -4, &result), WZC_TRAP_OUT_OF_BOUNDS);
  CHECK_TRAP(guest, probe_divide(guest, 1, 0, &result), WZC_TRAP_DIVIDE_BY_ZERO);
  CHECK_TRAP(guest, probe_crash(guest), WZC_TRAP_UNREACHABLE);
  CHECK_TRAP(guest, probe_recurse(guest), WZC_TRAP_STACK_EXHAUSTED);
  CHECK_RESULT(5, probe_add, guest, 2, 3);
}

static inline void *interrupt_soon(void *guest) {
  usleep(5000);
  wzc_interrupt(probe_instance((probe *)guest));
  return NULL;
}

static inline void check_interrupt(probe *guest) {
  pthread_t thread = start_thread(interrupt_soon, guest);
  CHECK_STATUS(probe_spin(guest), WZC_TRAP_INTERRUPTED);
  pthread_join(thread, NULL);
  CHECK_OK(wzc_reset(probe_instance(guest)));
}

#endif
