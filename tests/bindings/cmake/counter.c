#include "counter.h"

static int total = COUNTER_START;

int count(void) { return total += STEP; }
