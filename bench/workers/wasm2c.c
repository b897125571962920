#include "engine.h"
#include "guest.h"

static w2c_guest instance;

static void instantiate(w2c_guest *guest) {
    wasm2c_guest_instantiate(guest);
    w2c_guest_0x5Finitialize(guest);
}

void engine_start(const char *file) {
    (void)file;
    wasm_rt_init();
    instantiate(&instance);
    w2c_guest_bench_setup(&instance);
}

uint32_t engine_run(void) { return w2c_guest_bench_run(&instance); }

/* wasm2c's plain call, which does not survive a trap. */
uint32_t engine_call(uint32_t count) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) sum = w2c_guest_bench_add(&instance, sum, i);
    return sum;
}

void engine_instantiate(void) {
    w2c_guest other;
    instantiate(&other);
    wasm2c_guest_free(&other);
}
