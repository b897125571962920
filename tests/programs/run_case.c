// Loads a module, calls its `run`, and prints the outcome as the first line of a case states it.

#include "check.h"

int main(int count, char **arguments) {
  wzc_module *module;
  wzc_instance *instance;
  wzc_value result = {.i64 = 0};
  CHECK(count == 2);
  CHECK_OK(wzc_module_load(arguments[1], &module));
  CHECK_OK(wzc_instance_new(module, NULL, &instance));

  wzc_status status = wzc_call(instance, WZC_NAME("run"), "() -> i32", NULL, &result);
  if (status == WZC_ERROR_TYPE_MISMATCH)
    status = wzc_call(instance, WZC_NAME("run"), "() -> i64", NULL, &result);
  if (status == WZC_OK)
    printf(";; expect: %lld\n", (long long)result.i64);
  else
    printf(";; expect: trap %s\n", wzc_status_text(status));
}
