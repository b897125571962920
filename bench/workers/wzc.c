#include "engine.h"
#include "guest.wzc.h"
#include <stdio.h>
#include <stdlib.h>

static guest *instance;

static void check(wzc_status status) {
    if (status == WZC_OK) return;
    fprintf(stderr, "%s: %s\n", wzc_status_text(status), wzc_last_error());
    exit(1);
}

void engine_start(const char *file) {
    (void)file;
    check(guest_new(NULL, NULL, &instance));
    check(guest_bench_setup(instance));
}

uint32_t engine_run(void) {
    int32_t checksum = 0;
    check(guest_bench_run(instance, &checksum));
    return checksum;
}

uint32_t engine_call(uint32_t count) {
    int32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) check(guest_bench_add(instance, sum, i, &sum));
    return sum;
}

void engine_instantiate(void) {
    guest *other;
    check(guest_new(NULL, NULL, &other));
    guest_delete(other);
}
