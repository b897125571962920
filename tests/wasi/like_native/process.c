/* The driver gives three arguments, two variables, and a pipe that holds one line and is closed. */

#include "show.h"
#include <poll.h>
#include <sched.h>
#include <time.h>

extern char **environ;

static long long now(clockid_t clock) {
  struct timespec time;
  if (clock_gettime(clock, &time)) abort();
  return time.tv_sec * 1000000000ll + time.tv_nsec;
}

static void clocks(void) {
  struct timespec resolution, nap = {0, 20000000};
  SHOW(clock_getres(CLOCK_MONOTONIC, &resolution));
  SHOW(resolution.tv_nsec);
  long long start = now(CLOCK_MONOTONIC);
  SHOW(nanosleep(&nap, NULL));
  SHOW(now(CLOCK_MONOTONIC) - start >= nap.tv_nsec);

  long long deadline = now(CLOCK_REALTIME) + nap.tv_nsec;
  struct timespec until = {deadline / 1000000000, deadline % 1000000000};
  SHOW(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL));
  SHOW(now(CLOCK_REALTIME) >= deadline);

  struct stat fresh;
  create("fresh", "12345");
  SHOW(stat("fresh", &fresh));
  SHOW(llabs(time(NULL) - fresh.st_mtim.tv_sec) < 600);
  SHOW(sched_yield());
}

static void random_numbers(void) {
  char first[256] = {0}, second[256] = {0};
  SHOW(getentropy(first, sizeof first) || getentropy(second, sizeof second));
  SHOW(memcmp(first + 240, second + 240, 16) != 0);
}

static void standard_input(void) {
  char line[64] = {0};
  struct pollfd files[] = {{0, POLLIN, 0}, {open("fresh", O_RDONLY), POLLIN, 0}, {1, POLLOUT, 0}};
  SHOW(poll(files, 1, -1));
  SHOW(poll(files, 3, 0));
  SHOW((files[0].revents & files[1].revents & POLLIN) && (files[2].revents & POLLOUT));
  SHOW(lseek(0, 0, SEEK_SET));
  SHOW(isatty(0));
  SHOW(read(0, line, 4));
  SHOW(read(0, line + 4, sizeof line - 5));
  SHOW(read(0, line, 1));
  fputs(line, stdout);
  SHOW(poll(files, 1, -1));
  SHOW((files[0].revents & POLLHUP) != 0);
  SHOW(write(0, "x", 1));
}

int main(int count, char **arguments) {
  for (int i = 1; i < count; i++) printf("argument [%s]\n", arguments[i]);
  for (char **variable = environ; *variable; variable++) printf("variable [%s]\n", *variable);
  clocks();
  random_numbers();
  standard_input();
  fputs("to standard error\n", stderr);
  exit(42);
}
