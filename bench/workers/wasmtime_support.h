/* The configuration that Wasmtime both compiles and runs with: its defaults, and exceptions. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <wasmtime.h>

static inline wasm_engine_t *new_engine(void) {
    wasm_config_t *config = wasm_config_new();
    wasmtime_config_wasm_exceptions_set(config, true);
    return wasm_engine_new_with_config(config);
}

static inline void check(wasmtime_error_t *error) {
    if (!error) return;
    wasm_name_t message;
    wasmtime_error_message(error, &message);
    fprintf(stderr, "%.*s\n", (int)message.size, message.data);
    exit(1);
}
