/* Links each module of the release, loads one by its path, and uses all that they declare. */

#include <string.h>
#include <wzc_wasi.h>

#include "base.wzc.h"
#include "check.h"
#include "command.wzc.h"
#include "linked.wzc.h"
#include "modern.wzc.h"

static int32_t twice(base *sandbox, int32_t value) {
  if (value == 13) wzc_raise(base_instance(sandbox));
  return 2 * value;
}

static int32_t spread(base *sandbox, int32_t a, int32_t b, int32_t c, int32_t d, int32_t e,
                      int32_t f, int64_t g, double h) {
  wzc_results(base_instance(sandbox))[1].i64 = 10 * g + (int64_t)h;
  return ((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f;
}

static int32_t add_data(wzc_instance *instance, int32_t value) {
  return value + *(int32_t *)wzc_callback_data(instance);
}

static base *new_base(void) {
  static int marker;
  base_imports imports = {.host_twice = twice, .host_spread = spread};
  wzc_options options = WZC_OPTIONS_INIT;
  base *sandbox;
  options.user_data = &marker;
  OK(base_new(&options, &imports, &sandbox));
  CHECK(wzc_user_data(base_instance(sandbox)) == &marker);
  return sandbox;
}

static void values_and_calls(base *sandbox) {
  wzc_v128 lanes = {10, 20};
  int32_t i32, hundred = 100;
  int64_t i64;
  float f32;
  double f64;
  wzc_ref ref;
  wzc_callback added;
  CHECK(base_negate_unchecked(sandbox, 4) == -4);
  OK(base_reverse(sandbox, 1, INT64_MIN, 3, 4, lanes, 6, 7, 8, 9, &i32, &ref, &lanes, &f64, &f32,
                  &i64));
  CHECK(i32 == 10 && ref == 6 && lanes[0] == 11 && lanes[1] == 22);
  CHECK(f64 == 6 && f32 == -3 && i64 == INT64_MIN);
  OK(base_0call_20host(sandbox, &i32, &i64));
  CHECK(i32 == 234567 && i64 == 89);
  CHECK(base_call_reference_unchecked(sandbox, 5) == -5);
  OK(wzc_callback_add(base_instance(sandbox), "(i32) -> i32", WZC_FUNCTION(add_data), &hundred,
                      &added));
  CHECK(base_call_table_unchecked(sandbox, (int32_t)added.pointer, 1) == 101);
  CHECK(base_call_table(sandbox, 1, 13, &i32) == WZC_TRAP_HOST && i32 == 0);
}

static void memories_and_tables(base *sandbox) {
  wzc_instance *instance = base_instance(sandbox);
  wzc_snapshot *snapshot;
  wzc_instance *fork;
  CHECK(base_memories_unchecked(sandbox, 4, 6) == 3 + '+');
  CHECK(base_tables_unchecked(sandbox, 77) == 77);
  CHECK(memcmp(wzc_memory_at(instance, 1, 0, 10), "active++++", 10) == 0);
  OK(wzc_snapshot_new(instance, &snapshot));
  OK(wzc_snapshot_fork(snapshot, NULL, &fork));
  CHECK(memcmp(wzc_memory(fork, 100, 17), "passiveactive----", 17) == 0);
  for (int32_t index = 1; index < 6; index++) {
    int32_t expected = index == 1 || index == 3 ? 14 : -7;
    CHECK(base_call_table_unchecked((base *)fork, index, 7) == expected);
  }
  wzc_instance_delete(fork);
  wzc_snapshot_delete(snapshot);
}

static void traps(base *sandbox) {
  wzc_instance *instance = base_instance(sandbox);
  int32_t result;
  char report[200];
  for (wzc_status trap = WZC_TRAP_UNREACHABLE; trap <= WZC_TRAP_INTERRUPTED; trap++) {
    if (trap == WZC_TRAP_INTERRUPTED) OK(wzc_deadline_set(instance, 1000000));
    CHECK(base_fail(sandbox, trap, &result) == trap);
    CHECK(base_negate(sandbox, 1, &result) == trap && wzc_trap_status(instance) == trap);
    wzc_trap_describe(instance, report, sizeof report);
    CHECK(trap != WZC_TRAP_DIVIDE_BY_ZERO || strstr(report, "fail"));
    wzc_clear_trap(instance);
  }
  CHECK(base_throw(sandbox, 1) == WZC_TRAP_UNCAUGHT_EXCEPTION);
}

static void linking(base *provider) {
  wzc_options options = WZC_OPTIONS_INIT;
  wzc_imports *imports;
  linked *sandbox;
  int32_t woken, first, second;
  OK(wzc_imports_new(&imports));
  OK(wzc_imports_add_instance(imports, WZC_NAME("base"), base_instance(provider)));
  OK(wzc_imports_add_memory(imports, WZC_NAME("host"), WZC_NAME("shared"), 1, 1, WZC_MEMORY_SHARED));
  options.imports = imports;
  OK(linked_new(&options, NULL, &sandbox));
  CHECK(linked_count_unchecked(sandbox) == 11 + 42);
  CHECK(linked_tail_call_unchecked(sandbox, 4) == 8);
  CHECK(linked_catch_unchecked(sandbox, 0) == -1 && linked_catch_unchecked(sandbox, 9) == 9);
  OK(linked_atomics(sandbox, &woken, &first, &second));
  CHECK(woken == 0 && first == 1 && second == 2);
  linked_delete(sandbox);
  wzc_imports_delete(imports);
}

static int collect(void *text, const char *bytes, size_t length) {
  memcpy(text, bytes, length < 7 ? length : 7);
  return 0;
}

static void wasi(void) {
  wzc_options options = WZC_OPTIONS_INIT;
  wzc_wasi_config *config;
  wzc_module *module;
  wzc_instance *loaded;
  command *sandbox;
  uint32_t code;
  char text[8] = "";
  OK(command_new(NULL, NULL, &sandbox));
  CHECK(command__start(sandbox) == WZC_TRAP_EXIT);
  CHECK(wzc_wasi_exit_code(command_instance(sandbox), &code) && code == 3);
  command_delete(sandbox);

  OK(wzc_wasi_config_new(&config));
  OK(wzc_wasi_capture(config, 1, collect, text));
  options.wasi = config;
  OK(wzc_module_load("command.so", &module));
  OK(wzc_instance_new(module, &options, &loaded));
  CHECK(wzc_call(loaded, WZC_NAME("_start"), "() -> ()", NULL, NULL) == WZC_TRAP_EXIT);
  CHECK(strcmp(text, "hello\n") == 0);
  wzc_instance_delete(loaded);
  wzc_module_delete(module);
  wzc_wasi_config_delete(config);
}

static void newer_cpu(void) {
  modern *sandbox;
  wzc_status status = modern_new(NULL, NULL, &sandbox);
  if (status == WZC_ERROR_UNSUPPORTED_CPU && !__builtin_cpu_supports("avx2")) return;
  OK(status);
  CHECK(modern_mix_unchecked(sandbox, 2, 2.5f) == (30 << 2) + 10);
  modern_delete(sandbox);
}

int main(void) {
  wzc_signal_options signals = WZC_SIGNAL_OPTIONS_INIT;
  OK(wzc_configure_signals(&signals));
  base *sandbox = new_base();
  values_and_calls(sandbox);
  OK(wzc_reset(base_instance(sandbox)));
  memories_and_tables(sandbox);
  OK(wzc_reset(base_instance(sandbox)));
  traps(sandbox);
  OK(wzc_reset(base_instance(sandbox)));
  linking(sandbox);
  base_delete(sandbox);
  wasi();
  newer_cpu();
  return 0;
}
