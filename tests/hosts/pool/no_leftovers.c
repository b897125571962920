// A reused slot shows nothing of its last tenant, whether that was of the same module or not.
// guest: ../probe.wat

/* wat tenant
(module
  (memory 8)
  (global (mut i64) (i64.const -1))
  (data (i32.const 0) "a secret at the start")
  (data (i32.const 300000) "a secret further on"))
*/

#include "probe.h"
#include "tenant.wzc.h"

static void dirty(wzc_instance *instance) {
  CHECK_OK(wzc_memory_grow(instance, 0, 40));
  size_t size = wzc_memory_size(instance);
  memset(wzc_memory(instance, 0, size), 0xaa, size);
}

static void check_fresh(probe *guest) {
  wzc_instance *instance = probe_instance(guest);
  int32_t result;
  CHECK_OK(wzc_trap_status(instance));
  CHECK(wzc_user_data(instance) == NULL);
  CHECK_EQUAL(counter_of(guest), 0);
  CHECK_EQUAL(wzc_table_size(instance, 0), 1);
  CHECK_EQUAL(wzc_memory_size(instance), PAGE);
  CHECK_STATUS(probe_load(guest, PAGE, &result), WZC_TRAP_OUT_OF_BOUNDS);
  wzc_clear_trap(instance);

  static char expected[60 * PAGE];
  memcpy(expected + 16, "initial", 7);
  CHECK_RESULT(1, probe_grow, guest, 59);
  CHECK(memcmp(wzc_memory(instance, 0, sizeof expected), expected, sizeof expected) == 0);
}

static void use(probe *guest) {
  wzc_callback callback;
  dirty(probe_instance(guest));
  CHECK_RESULT(1, probe_count, guest);
  CHECK_OK(wzc_callback_add(probe_instance(guest), "(i32) -> i32", WZC_FUNCTION(echo), NULL,
                            &callback));
  CHECK_STATUS(probe_crash(guest), WZC_TRAP_UNREACHABLE);
}

int main(void) {
  wzc_options options = WZC_OPTIONS_INIT;
  options.user_data = &options;
  options.max_memory = 50 * PAGE;
  probe *first = new_probe_with(&options, echo);
  use(first);
  probe_delete(first);

  probe *second = new_probe();
  CHECK(second == first);
  check_fresh(second);
  use(second);
  CHECK_OK(wzc_reset(probe_instance(second)));
  check_fresh(second);
  probe_delete(second);

  wzc_set_pool_size(0);
  wzc_set_pool_size(1);
  for (int round = 0; round < 4; round++) {
    tenant *other;
    CHECK_OK(tenant_new(NULL, NULL, &other));
    CHECK_CONTAINS((char *)wzc_memory(tenant_instance(other), 300000, 20), "a secret further on");
    if (round % 2) dirty(tenant_instance(other));
    tenant_delete(other);

    probe *next = new_probe();
    check_fresh(next);
    probe_delete(next);
  }
}
