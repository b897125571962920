/* Times one guest on one engine. For each command on standard input, which is one letter, it
 * prints a checksum and the nanoseconds of CPU time for one operation. */
#include "engine.h"
#include <stdio.h>
#include <time.h>

enum { CALLS = 2000000, INSTANCES = 500 };

static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(int argc, char **argv) {
    engine_start(argc > 1 ? argv[1] : NULL);
    puts("ready");
    for (int command; fflush(stdout) == 0 && (command = getchar()) != EOF;) {
        uint32_t checksum = 0, operations = 1;
        double start = cpu_nanoseconds();
        switch (command) {
        case 'r':
            checksum = engine_run();
            break;
        case 'c':
            checksum = engine_call(operations = CALLS);
            break;
        case 'i':
            for (operations = 0; operations < INSTANCES; operations++) engine_instantiate();
            break;
        default:
            continue;
        }
        printf("%08x %f\n", checksum, (cpu_nanoseconds() - start) / operations);
    }
}
