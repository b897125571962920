/* An engine whose run decodes SCANLINES scanlines of JPEG with one call for each: natively
 * (NATIVE), on wzc, or on wzc behind a heavyweight transition (HEAVYWEIGHT). */
#include "engine.h"
#include <stdlib.h>

enum { HEIGHT = 2000 };

#ifdef NATIVE
void make_file(int32_t width, int32_t height);
void start_decoding(void);
int32_t read_scanline(void);
int32_t finish_decoding(void);
#else
#include "guest.wzc.h"

static guest *instance;

static inline void check(wzc_status status) {
    if (status != WZC_OK) abort();
}

static void make_file(int32_t width, int32_t height) {
    check(guest_new(NULL, NULL, &instance));
    check(guest_make_file(instance, width, height));
}

static void start_decoding(void) { check(guest_start_decoding(instance)); }

#ifdef HEAVYWEIGHT
uint64_t heavy_call(uint64_t a, uint64_t b, uint64_t c, uint64_t d, void *function, void *stack);

static inline int32_t read_scanline(void) {
    /* An unused part of the thread's own stack, so that the runtime need not be told of it. */
    void *stack = (char *)__builtin_frame_address(0) - 4096;
    return heavy_call((uint64_t)instance, 0, 0, 0, (void *)guest_read_scanline_unchecked, stack);
}
#else
static inline int32_t read_scanline(void) {
    int32_t count = 0;
    check(guest_read_scanline(instance, &count));
    return count;
}
#endif

static int32_t finish_decoding(void) {
    int32_t checksum = 0;
    check(guest_finish_decoding(instance, &checksum));
    return checksum;
}
#endif

void engine_start(const char *width) { make_file(atoi(width), HEIGHT); }

uint32_t engine_run(void) {
    uint32_t checksum = 0;
    for (int image = 0; image < SCANLINES / HEIGHT; image++) {
        start_decoding();
        for (int row = 0; row < HEIGHT; row++) {
            if (read_scanline() != 1) abort();
        }
        checksum += finish_decoding();
    }
    return checksum;
}

uint32_t engine_call(uint32_t count) {
    (void)count;
    abort();
}

void engine_instantiate(void) { abort(); }
