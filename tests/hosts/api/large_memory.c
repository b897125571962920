// Only the importer's max_memory limits a 64-bit memory that the host makes, up to 64 GiB.

/* wat large
(module
  (import "env" "memory" (memory i64 1))
  (func (export "grow") (param i64) (result i32) (i32.wrap_i64 (memory.grow (local.get 0)))))
*/

#include "check.h"
#include "large.wzc.h"

enum { PAGES_IN_A_GIB = 1 << 14 };

int main(void) {
  wzc_imports *imports;
  CHECK_OK(wzc_imports_new(&imports));
  CHECK_ERROR(wzc_imports_add_memory(imports, WZC_NAME("env"), WZC_NAME("memory"),
                                     64 * PAGES_IN_A_GIB + 1, WZC_NO_MAXIMUM, WZC_MEMORY_64),
              WZC_ERROR_LIMIT, "exceeds");
  CHECK_OK(wzc_imports_add_memory(imports, WZC_NAME("env"), WZC_NAME("memory"), 1, WZC_NO_MAXIMUM,
                                  WZC_MEMORY_64));
  large *guest;
  wzc_options options = WZC_OPTIONS_INIT;
  options.imports = imports;
  options.max_memory = 6ull << 30;
  CHECK_OK(large_new(&options, NULL, &guest));
  CHECK_RESULT(1, large_grow, guest, 5 * PAGES_IN_A_GIB);
  CHECK_RESULT(-1, large_grow, guest, PAGES_IN_A_GIB);
}
