/* The loops that instances.rs times: create zlib, call it once, and delete it. The call reads a
 * table in zlib's initial memory and writes to its stack and heap. */

#include <wasmtime.h>

#include "check.h"
#include "zlib.wzc.h"

enum { CHECKSUM = 0x2144df1c };

static wasm_engine_t *engine;
static wasmtime_instance_pre_t *prepared;

static void load(const char *path) {
  static uint8_t wasm[1 << 20];
  FILE *file = fopen(path, "rb");
  size_t size = fread(wasm, 1, sizeof wasm, file);
  fclose(file);

  wasmtime_module_t *module;
  CHECK(!wasmtime_module_new(engine, wasm, size, &module));
  CHECK(!wasmtime_linker_instantiate_pre(wasmtime_linker_new(engine), module, &prepared));
}

void set_up(void) {
  wasm_config_t *config = wasm_config_new();
  wasmtime_pooling_allocation_config_t *pool = wasmtime_pooling_allocation_config_new();
  wasmtime_pooling_allocation_config_linear_memory_keep_resident_set(pool, KEEP_RESIDENT);
  wasmtime_pooling_allocation_config_table_keep_resident_set(pool, KEEP_RESIDENT);
  wasmtime_pooling_allocation_strategy_set(config, pool);
  engine = wasm_engine_new_with_config(config);
  load(ZLIB_WASM);
}

static int32_t call(wasmtime_context_t *context, wasmtime_instance_t *instance, const char *name) {
  wasmtime_extern_t item;
  wasmtime_val_raw_t result;
  wasm_trap_t *trap = NULL;
  CHECK(wasmtime_instance_export_get(context, instance, name, strlen(name), &item));
  CHECK(!wasmtime_func_call_unchecked(context, &item.of.func, &result, 1, &trap) && !trap);
  return result.i32;
}

void zlib_wasmtime(uint64_t count) {
  while (count--) {
    wasmtime_store_t *store = wasmtime_store_new(engine, NULL, NULL);
    wasmtime_context_t *context = wasmtime_store_context(store);
    wasmtime_instance_t instance;
    wasm_trap_t *trap = NULL;
    CHECK(!wasmtime_instance_pre_instantiate(prepared, context, &instance, &trap) && !trap);
    call(context, &instance, "_initialize");
    CHECK_EQUAL(call(context, &instance, "first_call"), CHECKSUM);
    wasmtime_store_delete(store);
  }
}

void zlib_wzc(uint64_t count) {
  while (count--) {
    zlib *guest;
    CHECK_OK(zlib_new(NULL, NULL, &guest));
    CHECK_RESULT(CHECKSUM, zlib_first_call, guest);
    zlib_delete(guest);
  }
}
