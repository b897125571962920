/* Runs a WASI command, which may read DIRECTORY as its root.
 * usage: wasmtime_run IN.cwasm DIRECTORY [ARGUMENT...] */
#include "wasmtime_support.h"

static wasi_config_t *wasi_for(int argc, char **argv) {
    wasi_config_t *wasi = wasi_config_new();
    wasi_config_inherit_stdout(wasi);
    wasi_config_inherit_stderr(wasi);
    if (!wasi_config_preopen_dir(wasi, argv[0], "/", false)) exit(2);
    if (!wasi_config_set_argv(wasi, (size_t)argc, (const char **)argv)) exit(2);
    return wasi;
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    wasm_engine_t *engine = new_engine();
    wasmtime_module_t *module;
    check(wasmtime_module_deserialize_file(engine, argv[1], &module));
    wasmtime_context_t *context = wasmtime_store_context(wasmtime_store_new(engine, NULL, NULL));
    check(wasmtime_context_set_wasi(context, wasi_for(argc - 2, argv + 2)));
    wasmtime_linker_t *linker = wasmtime_linker_new(engine);
    check(wasmtime_linker_define_wasi(linker));
    check(wasmtime_linker_define_unknown_imports_as_traps(linker, module));

    wasmtime_instance_t instance;
    wasmtime_extern_t start;
    wasm_trap_t *trap = NULL;
    check(wasmtime_linker_instantiate(linker, context, module, &instance, &trap));
    if (trap || !wasmtime_instance_export_get(context, &instance, "_start", 6, &start)) return 1;
    wasmtime_error_t *error = wasmtime_func_call(context, &start.of.func, NULL, 0, NULL, 0, &trap);
    int status;
    if (error && wasmtime_error_exit_status(error, &status)) return status;
    check(error);
    return trap != NULL;
}
