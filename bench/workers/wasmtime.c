#include "engine.h"
#include "wasmtime_support.h"
#include <string.h>

typedef struct {
    wasmtime_store_t *store;
    wasmtime_context_t *context;
    wasmtime_instance_t instance;
} guest;

static wasm_engine_t *engine;
static wasmtime_module_t *module;
static guest first;

static void check_trap(wasm_trap_t *trap) {
    if (!trap) return;
    fputs("the guest trapped\n", stderr);
    exit(1);
}

static wasmtime_func_t find(const guest *g, const char *name) {
    wasmtime_extern_t item;
    if (!wasmtime_instance_export_get(g->context, &g->instance, name, strlen(name), &item)) {
        fprintf(stderr, "the guest does not export %s\n", name);
        exit(1);
    }
    return item.of.func;
}

/* The fastest call that the C API has. */
static uint32_t call(const guest *g, wasmtime_func_t function, uint32_t a, uint32_t b) {
    wasmtime_val_raw_t values[] = {{.i32 = a}, {.i32 = b}};
    wasm_trap_t *trap = NULL;
    check(wasmtime_func_call_unchecked(g->context, &function, values, 2, &trap));
    check_trap(trap);
    return values[0].i32;
}

static guest instantiate(void) {
    guest g = {.store = wasmtime_store_new(engine, NULL, NULL)};
    g.context = wasmtime_store_context(g.store);
    wasm_trap_t *trap = NULL;
    check(wasmtime_instance_new(g.context, module, NULL, 0, &g.instance, &trap));
    check_trap(trap);
    call(&g, find(&g, "_initialize"), 0, 0);
    return g;
}

void engine_start(const char *file) {
    engine = new_engine();
    check(wasmtime_module_deserialize_file(engine, file, &module));
    first = instantiate();
    call(&first, find(&first, "bench_setup"), 0, 0);
}

uint32_t engine_run(void) { return call(&first, find(&first, "bench_run"), 0, 0); }

uint32_t engine_call(uint32_t count) {
    wasmtime_func_t add = find(&first, "bench_add");
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) sum = call(&first, add, sum, i);
    return sum;
}

void engine_instantiate(void) { wasmtime_store_delete(instantiate().store); }
