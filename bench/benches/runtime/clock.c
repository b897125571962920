/* The loops that clock.rs times. */

#include "check.h"
#include "ticker.wzc.h"
#include <time.h>

static ticker *guest;

void set_up(void) { CHECK_OK(ticker_new(NULL, NULL, &guest)); }

void clock_native(uint64_t count) {
  struct timespec time;
  while (count--) CHECK(clock_gettime(CLOCK_MONOTONIC, &time) == 0);
}

void clock_wzc(uint64_t count) {
  int64_t time;
  CHECK_OK(ticker_read(guest, count, &time));
  CHECK(time > 0);
}
