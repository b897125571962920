// Bytes that change after the verifier has read them, as those of a mapped file can, never run.
// guest: ../../cases/tiny_memory.wat
// flags: -Wl,--wrap=memfd_create

#include "support.h"

static char file[MIB];

/* The runtime calls this between verifying a module and mapping it. */
int __real_memfd_create(const char *name, unsigned flags);
int __wrap_memfd_create(const char *name, unsigned flags) {
  memset(file, 0, sizeof file);
  return __real_memfd_create(name, flags);
}

int main(void) {
  size_t length = fread(file, 1, sizeof file, fopen("tiny_memory.so", "rb"));
  wzc_module *module;
  CHECK_OK(wzc_module_load_bytes(file, length, &module));
  CHECK_EQUAL(file[0], 0);

  wzc_instance *instance;
  wzc_value result;
  CHECK_OK(wzc_instance_new(module, NULL, &instance));
  CHECK_OK(wzc_call(instance, WZC_NAME("run"), "() -> i32", NULL, &result));
  CHECK_EQUAL(result.i32, 90);
}
