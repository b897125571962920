/* Makes a Csmith program return its checksum instead of printing it. */
#include <stdint.h>
#include <stdio.h>
#define printf(...) 0

/* Inlining the checksum for each variable would take most of the C compiler's time. */
__attribute__((noinline)) static void transparent_crc(uint64_t value, char *name, int flag);

#define main program_main
#include "program.c"

__attribute__((export_name("run"))) uint32_t run(void) {
    program_main();
    return crc32_context;
}
