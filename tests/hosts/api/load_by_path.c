// A module is loaded by path, beside a linked copy of itself. What fails to verify never runs.
// guest: ../probe.wat
// link: shared

#include "probe.h"

static char file[MIB];

static size_t read_file(const char *path) {
  FILE *stream = fopen(path, "rb");
  size_t length = fread(file, 1, sizeof file, stream);
  fclose(stream);
  return length;
}

static void use(wzc_module *module) {
  wzc_imports *imports;
  wzc_instance *instance;
  wzc_options options = WZC_OPTIONS_INIT;
  CHECK_ERROR(wzc_instance_new(module, NULL, &instance), WZC_ERROR_MISSING_IMPORT, "call");

  CHECK_OK(wzc_imports_new(&imports));
  options.imports = imports;
  CHECK_OK(wzc_imports_add_function(imports, WZC_NAME("host"), WZC_NAME("call"), "(i64) -> i32",
                                    WZC_FUNCTION(echo)));
  CHECK_ERROR(wzc_instance_new(module, &options, &instance), WZC_ERROR_TYPE_MISMATCH, "call");
  CHECK_OK(wzc_imports_add_function(imports, WZC_NAME("host"), WZC_NAME("call"), "(i32) -> i32",
                                    WZC_FUNCTION(echo)));
  CHECK_OK(wzc_instance_new(module, &options, &instance));
  wzc_imports_delete(imports);
  wzc_module_delete(module);

  wzc_function found;
  CHECK_OK(wzc_find_function(instance, WZC_NAME("divide"), "(i32, i32) -> i32", &found));
  int32_t (*divide)(wzc_instance *, int32_t, int32_t) = (__typeof__(divide))found;
  CHECK_EQUAL(divide(instance, 42, 6), 7);

  wzc_value value = {.i32 = 5};
  CHECK_OK(wzc_call(instance, WZC_NAME("call_host"), "(i32) -> i32", &value, &value));
  CHECK_EQUAL(value.i32, 5);
  CHECK_EQUAL(divide(instance, 42, 0), 0);
  CHECK_STATUS(wzc_trap_status(instance), WZC_TRAP_DIVIDE_BY_ZERO);
  wzc_instance_delete(instance);
}

int main(void) {
  wzc_module *module;
  probe *linked = new_probe();
  CHECK_OK(wzc_module_load("probe.so", &module));
  use(module);

  size_t length = read_file("probe.so");
  CHECK_OK(wzc_module_load_bytes(file, length, &module));
  memset(file, 0, length);
  use(module);
  check_each_kind_of_trap(linked);

  CHECK_ERROR(wzc_module_load("absent.so", &module), WZC_ERROR_SYSTEM, "absent.so");
  CHECK_ERROR(wzc_module_load("host", &module), WZC_ERROR_INVALID_MODULE, "host");
  CHECK_STATUS(wzc_module_load_bytes(NULL, 0, &module), WZC_ERROR_INVALID_MODULE);
  read_file("probe.so");
  CHECK_STATUS(wzc_module_load_bytes(file, length / 2, &module), WZC_ERROR_INVALID_MODULE);

  /* Each ud2 becomes a system call. */
  for (size_t at = 0; at + 1 < length; at++)
    if (file[at] == 0x0f && file[at + 1] == 0x0b) file[at + 1] = 0x05;
  CHECK_STATUS(wzc_module_load_bytes(file, length, &module), WZC_ERROR_INVALID_MODULE);
  CHECK(module == NULL);
}
