// Wrong arguments give an error that names the cause, and leave NULL in the result.
// guest: ../probe.wat

#include "probe.h"

#define INVALID WZC_ERROR_INVALID_ARGUMENT

static void options(void) {
  probe *guest = (probe *)&guest;
  probe_imports imports = {echo};
  CHECK_ERROR(probe_new(NULL, NULL, &guest), WZC_ERROR_MISSING_IMPORT, "call");
  CHECK(guest == NULL);
  CHECK_ERROR(probe_new(&(wzc_options){0}, &imports, &guest), INVALID, "_INIT");

  struct {
    wzc_options known;
    uint64_t from_a_later_version;
  } later = {WZC_OPTIONS_INIT, 0};
  later.known.size = sizeof later;
  CHECK_OK(probe_new(&later.known, &imports, &guest));
  later.from_a_later_version = 1;
  CHECK_ERROR(probe_new(&later.known, &imports, &guest), WZC_ERROR_UNSUPPORTED, "upgrade");

  wzc_signal_options signals = WZC_SIGNAL_OPTIONS_INIT;
  signals.reserved = 1;
  CHECK_ERROR(wzc_configure_signals(&signals), WZC_ERROR_UNSUPPORTED, "upgrade");

  wzc_instance *instance;
  static const char junk[64] = "not a descriptor";
  CHECK_ERROR(wzc_instance_new_linked(junk, NULL, NULL, 0, NULL, &instance),
              WZC_ERROR_INVALID_MODULE, "not a wzc module");
}

static void names_and_types(wzc_instance *instance) {
  wzc_function function;
  wzc_value value = {0};
  const char *add = "(i32, i32) -> i32";
  CHECK_ERROR(wzc_find_function(instance, WZC_NAME("sub"), add, &function), WZC_ERROR_NOT_FOUND,
              "sub");
  CHECK_STATUS(wzc_find_function(instance, WZC_NAME("add\0"), add, &function), WZC_ERROR_NOT_FOUND);
  CHECK_ERROR(wzc_find_function(instance, WZC_NAME("add"), "(i32) -> i32", &function),
              WZC_ERROR_TYPE_MISMATCH, "(i32, i32) -> (i32)");
  CHECK(function == NULL);
  CHECK_ERROR(wzc_find_function(instance, WZC_NAME("\xff"), add, &function), INVALID, "UTF-8");
  CHECK_ERROR(wzc_find_function(instance, NULL, 3, add, &function), INVALID, "name");
  CHECK_ERROR(wzc_find_function(instance, WZC_NAME("add"), add, NULL), INVALID, "result");

  const char *malformed[] = {NULL, "", "i32", "(int) -> ()", "(i32,) -> ()", "(i32 -> ()", "->"};
  for (size_t n = 0; n < sizeof malformed / sizeof *malformed; n++)
    CHECK_STATUS(wzc_find_function(instance, WZC_NAME("add"), malformed[n], &function), INVALID);

  CHECK_STATUS(wzc_call(instance, WZC_NAME("add"), add, NULL, &value), INVALID);
  CHECK_STATUS(wzc_call(instance, WZC_NAME("count"), "() -> i32", NULL, NULL), INVALID);
  CHECK_ERROR(wzc_global_set(instance, WZC_NAME("counter"), "i64", &value),
              WZC_ERROR_TYPE_MISMATCH, "i32");
  CHECK_ERROR(wzc_global_get(instance, WZC_NAME("memory"), "i32", &value), WZC_ERROR_TYPE_MISMATCH,
              "not a global");
}

static void ranges(wzc_instance *instance) {
  wzc_ref element;
  CHECK(wzc_memory(instance, PAGE - 1, 1) && wzc_memory(instance, PAGE, 0));
  CHECK(!wzc_memory(instance, PAGE - 1, 2) && !wzc_memory(instance, PAGE + 1, 0));
  CHECK(!wzc_memory(instance, UINT64_MAX, 2) && !wzc_memory(instance, 2, SIZE_MAX));
  CHECK(!wzc_memory_at(instance, 1, 0, 0));
  CHECK(wzc_memory_grow(instance, 0, UINT64_MAX) != WZC_OK);
  CHECK(wzc_table_grow(instance, 0, UINT64_MAX, 0) != WZC_OK);
  CHECK_STATUS(wzc_table_get(instance, 0, 1, &element), WZC_ERROR_OUT_OF_RANGE);
  CHECK_STATUS(wzc_table_set(instance, 7, 0, 0), WZC_ERROR_OUT_OF_RANGE);
  CHECK(wzc_table_set(instance, 0, 0, 123456) != WZC_OK);
  CHECK_OK(wzc_trap_status(instance));
}

static void *other_thread(void *unused) {
  CHECK(strcmp(wzc_last_error(), "ok") == 0);
  return unused;
}

int main(void) {
  options();
  names_and_types(probe_instance(new_probe()));
  ranges(probe_instance(new_probe()));
  run_on_thread(64 * KIB, other_thread, NULL);

  probe_delete(NULL);
  wzc_module_delete(NULL);
  wzc_imports_delete(NULL);
  wzc_snapshot_delete(NULL);
  wzc_fiber_delete(NULL);
  wzc_interrupt(NULL);
  CHECK(!wzc_memory(NULL, 0, 0));
}
