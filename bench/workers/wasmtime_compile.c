/* usage: wasmtime_compile IN.wasm OUT.cwasm */
#include "wasmtime_support.h"

enum { MAX_INPUT = 64 << 20 };

int main(int argc, char **argv) {
    static uint8_t wasm[MAX_INPUT];
    FILE *in = argc == 3 ? fopen(argv[1], "rb") : NULL;
    FILE *out = in ? fopen(argv[2], "wb") : NULL;
    if (!out) {
        perror("wasmtime_compile IN.wasm OUT.cwasm");
        return 2;
    }
    wasmtime_module_t *module;
    wasm_byte_vec_t code;
    check(wasmtime_module_new(new_engine(), wasm, fread(wasm, 1, sizeof wasm, in), &module));
    check(wasmtime_module_serialize(module, &code));
    return fwrite(code.data, 1, code.size, out) != code.size || fclose(out) != 0;
}
