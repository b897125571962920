// One instance imports from another, and from the host. The provider may be deleted first.
// guest: ../probe.wat

/* wat client
(module
  (import "probe" "count" (func $count (result i32)))
  (import "probe" "crash" (func $crash))
  (import "probe" "counter" (global $counter (mut i32)))
  (import "probe" "memory" (memory 1))
  (import "probe" "table" (table 1 funcref))
  (import "host" "step" (global $step i32))
  (import "host" "memory" (memory $own 2 3))
  (export "own" (memory $own))
  (elem (i32.const 0) $negate)
  (func $negate (param i32) (result i32) (i32.sub (i32.const 0) (local.get 0)))
  (func (export "step") (result i32)
    (global.set $counter (i32.add (global.get $counter) (global.get $step)))
    (i32.store $own (i32.const 4) (i32.load (i32.const 0)))
    (call $count))
  (func (export "crash") (call $crash)))
*/

#include "client.wzc.h"
#include "probe.h"

static client *new_client(probe *provider) {
  wzc_imports *imports;
  client *guest;
  CHECK_OK(wzc_imports_new(&imports));
  wzc_options options = WZC_OPTIONS_INIT;
  options.imports = imports;
  CHECK_OK(wzc_imports_add_instance(imports, WZC_NAME("probe"), probe_instance(provider)));
  CHECK_OK(wzc_imports_add_constant(imports, WZC_NAME("host"), WZC_NAME("step"), "i32",
                                    &(wzc_value){.i32 = 10}));
  CHECK_OK(wzc_imports_add_memory(imports, WZC_NAME("host"), WZC_NAME("memory"), 2, WZC_NO_MAXIMUM, 0));
  CHECK_ERROR(client_new(&options, NULL, &guest), WZC_ERROR_TYPE_MISMATCH, "memory");
  CHECK_OK(wzc_imports_add_memory(imports, WZC_NAME("host"), WZC_NAME("memory"), 2, 3, 0));
  CHECK_OK(client_new(&options, NULL, &guest));
  wzc_imports_delete(imports);
  return guest;
}

static void link_and_use(void) {
  probe *provider = new_probe();
  client *guest = new_client(provider);
  wzc_instance *instance = client_instance(guest);

  uint32_t own, table;
  CHECK_OK(probe_store(provider, 0, 99));
  CHECK_RESULT(11, client_step, guest);
  CHECK_OK(wzc_find_memory(instance, WZC_NAME("own"), &own));
  CHECK_EQUAL(*(int32_t *)wzc_memory_at(instance, own, 4, 4), 99);
  CHECK_OK(wzc_memory_grow(instance, own, 1));
  CHECK_EQUAL(wzc_memory_size_at(instance, own), 3 * PAGE);
  CHECK_RESULT(1, probe_grow, provider, 1);
  CHECK_EQUAL(wzc_memory_size(instance), 2 * PAGE);

  wzc_ref negate;
  CHECK_OK(wzc_find_table(probe_instance(provider), WZC_NAME("table"), &table));
  CHECK_OK(wzc_table_get(probe_instance(provider), table, 0, &negate));
  CHECK_OK(wzc_table_grow(probe_instance(provider), table, 2, 0));
  CHECK_OK(wzc_table_set(probe_instance(provider), table, 2, negate));
  CHECK_EQUAL(wzc_table_size(instance, 0), 3);
  CHECK_RESULT(-4, probe_call_pointer, provider, 2, 4);

  CHECK_STATUS(wzc_reset(probe_instance(provider)), WZC_ERROR_UNSUPPORTED);
  probe_delete(provider);
  CHECK_RESULT(23, client_step, guest);
  CHECK_STATUS(client_crash(guest), WZC_TRAP_UNREACHABLE);
  wzc_clear_trap(instance);
  CHECK_RESULT(34, client_step, guest);
  client_delete(guest);
}

int main(void) {
  wzc_set_pool_size(0);
  link_and_use();
  usage before = current_usage();
  for (int round = 0; round < 20; round++) link_and_use();
  CHECK_EQUAL(current_usage().mappings, before.mappings);
  CHECK_EQUAL(current_usage().descriptors, before.descriptors);
}
