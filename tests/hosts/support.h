/* What several hosts need besides assertions: threads, clocks, and the process's resources. */

#ifndef SUPPORT_H
#define SUPPORT_H

#include <dirent.h>
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

enum { KIB = 1 << 10, MIB = 1 << 20, PAGE = 64 * KIB };

/* WZC_LONG=1 selects the long form of a test. */
static inline long short_or_long(long short_form, long long_form) {
  return getenv("WZC_LONG") ? long_form : short_form;
}

static inline double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, body, argument) == 0);
  return thread;
}

static inline void run_on_thread(size_t stack_size, void *(*body)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  CHECK(pthread_attr_setstacksize(&attributes, stack_size) == 0);
  CHECK(pthread_create(&thread, &attributes, body, argument) == 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
}

/* The exit status of a child process, or 128 + the signal that ended it. */
static inline int run_in_child(void (*body)(void)) {
  int status;
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    body();
    fflush(stdout);
    _exit(0);
  }
  CHECK(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static inline long count_entries(const char *folder) {
  long count = -2;
  DIR *entries = opendir(folder);
  while (readdir(entries)) count++;
  closedir(entries);
  return count;
}

typedef struct {
  long mappings, descriptors, threads, mapped_kib, resident_kib;
} usage;

static inline usage current_usage(void) {
  usage now = {0, count_entries("/proc/self/fd"), count_entries("/proc/self/task"), 0, 0};
  FILE *file = fopen("/proc/self/maps", "r");
  for (int byte; (byte = getc_unlocked(file)) != EOF;) now.mappings += byte == '\n';
  fclose(file);
  file = fopen("/proc/self/statm", "r");
  CHECK(fscanf(file, "%ld %ld", &now.mapped_kib, &now.resident_kib) == 2);
  fclose(file);
  now.mapped_kib *= 4;
  now.resident_kib *= 4;
  return now;
}

#endif
