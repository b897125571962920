// A guest that calls a removed callback traps, and a stale handle removes nothing.
// guest: ../probe.wat

#include "probe.h"

static wzc_callback add(probe *guest, host_function *function, void *data) {
  wzc_callback callback;
  CHECK_OK(wzc_callback_add(probe_instance(guest), "(i32) -> i32", WZC_FUNCTION(function), data,
                            &callback));
  return callback;
}

static int32_t remove_itself(probe *guest, int32_t value) {
  wzc_callback *self = wzc_callback_data(probe_instance(guest));
  wzc_callback_remove(probe_instance(guest), *self);
  return value;
}

int main(void) {
  probe *guest = new_probe();
  wzc_instance *instance = probe_instance(guest);
  int32_t result;

  wzc_callback once = add(guest, remove_itself, &once);
  CHECK_RESULT(3, probe_call_pointer, guest, once.pointer, 3);
  CHECK_STATUS(probe_call_pointer(guest, once.pointer, 3, &result), WZC_TRAP_UNINITIALIZED_ELEMENT);
  wzc_clear_trap(instance);

  wzc_callback second = add(guest, echo, NULL);
  wzc_callback_remove(instance, once);
  wzc_callback_remove(instance, (wzc_callback){UINT32_MAX, UINT32_MAX});
  CHECK_RESULT(4, probe_call_pointer, guest, second.pointer, 4);

  CHECK_OK(wzc_reset(instance));
  CHECK_STATUS(probe_call_pointer(guest, second.pointer, 4, &result), WZC_TRAP_UNDEFINED_ELEMENT);
  wzc_clear_trap(instance);
  wzc_callback third = add(guest, echo, NULL);
  wzc_callback_remove(instance, once);
  wzc_callback_remove(instance, second);
  CHECK_RESULT(5, probe_call_pointer, guest, third.pointer, 5);
}
