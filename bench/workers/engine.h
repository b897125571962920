/* What each engine provides to worker.c. Every function ends the process if it fails. */
#pragma once
#include <stdint.h>

/* Makes an instance, and calls bench_setup. `argument` is the worker's own, if any. */
void engine_start(const char *argument);

/* Calls bench_run. */
uint32_t engine_run(void);

/* Adds up 0 to count - 1, with one call of bench_add for each. */
uint32_t engine_call(uint32_t count);

/* Makes and destroys a further instance. */
void engine_instantiate(void);
