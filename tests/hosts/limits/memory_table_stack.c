// Each instance has its own limits. At one, growing fails as Wasm says, and nothing traps.
// guest: ../probe.wat

/* wat tables
(module
  (table 10 funcref)
  (func (export "grow") (param i32) (result i32) (table.grow (ref.null func) (local.get 0))))
*/

/* wat huge_table
(module (table 4000000000 funcref))
*/

#include "huge_table.wzc.h"
#include "probe.h"
#include "tables.wzc.h"

static void memory(void) {
  wzc_options options = WZC_OPTIONS_INIT;
  options.max_memory = 4 * PAGE + 100;
  probe *guest = new_probe_with(&options, echo);
  CHECK_RESULT(-1, probe_grow, guest, 4);
  CHECK_RESULT(1, probe_grow, guest, 3);
  CHECK_RESULT(-1, probe_grow, guest, 1);
  CHECK_STATUS(wzc_memory_grow(probe_instance(guest), 0, 1), WZC_ERROR_LIMIT);
  CHECK_OK(wzc_reset(probe_instance(guest)));
  CHECK_RESULT(-1, probe_grow, guest, 4);

  guest = new_probe();
  CHECK_RESULT(1, probe_grow, guest, 65535);
  CHECK_RESULT(-1, probe_grow, guest, 1);
  CHECK_RESULT(0, probe_load, guest, -4);

  options.max_memory = PAGE - 1;
  CHECK_ERROR(probe_new(&options, &(probe_imports){echo}, &guest), WZC_ERROR_LIMIT, "memory");

  options.max_memory = 0;
  options.max_address_space = 1 << 30;
  CHECK_ERROR(probe_new(&options, &(probe_imports){echo}, &guest), WZC_ERROR_LIMIT, "address space");
  /* A struct that ends before a field leaves it at its default. */
  options.size = offsetof(wzc_options, max_address_space);
  CHECK_OK(probe_new(&options, &(probe_imports){echo}, &guest));
}

static void table(void) {
  wzc_options options = WZC_OPTIONS_INIT;
  options.max_table_elements = 12;
  tables *guest;
  CHECK_OK(tables_new(&options, NULL, &guest));
  CHECK_RESULT(-1, tables_grow, guest, 3);
  CHECK_RESULT(10, tables_grow, guest, 2);
  CHECK_RESULT(-1, tables_grow, guest, 1);

  options.max_table_elements = 9;
  CHECK_ERROR(tables_new(&options, NULL, &guest), WZC_ERROR_LIMIT, "table");

  huge_table *huge;
  CHECK_ERROR(huge_table_new(NULL, NULL, &huge), WZC_ERROR_LIMIT, "table");
}

static int32_t depth_with(size_t max_stack) {
  wzc_options options = WZC_OPTIONS_INIT;
  options.max_stack = max_stack;
  probe *guest = new_probe_with(&options, echo);
  CHECK_STATUS(probe_recurse(guest), WZC_TRAP_STACK_EXHAUSTED);
  return counter_of(guest);
}

int main(void) {
  memory();
  table();
  int32_t shallow = depth_with(64 * KIB), deep = depth_with(256 * KIB);
  CHECK(shallow > 100 && deep > 3 * shallow && deep < 6 * shallow);
}
