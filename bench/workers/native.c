#include "engine.h"
#include <stdlib.h>

void bench_setup(void);
uint32_t bench_run(void);
uint32_t bench_add(uint32_t, uint32_t);

void engine_start(const char *file) {
    (void)file;
    bench_setup();
}

uint32_t engine_run(void) { return bench_run(); }

uint32_t engine_call(uint32_t count) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) sum = bench_add(sum, i);
    return sum;
}

/* Native code has no instances. */
void engine_instantiate(void) { abort(); }
