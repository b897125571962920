#include "whole.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static int release_count;

static void count_and_free(void *memory) { release_count++, free(memory); }

int log_level = 3;
const char greeting[] = "hello";
pair origin = {1, 2.5};
release whole_free = count_and_free;
_Thread_local short per_thread = -4;

int current_level(void) { return log_level; }
int released(void) { return release_count; }
uint64_t echo_size(size_t n) { return n; }
int echo_int(int n) { return n; }
int is_failed(void *pointer) { return pointer == WHOLE_FAILED; }
int is_transient(release function) { return function == WHOLE_TRANSIENT; }

static int twice(int n) { return 2 * n; }
static double mix(int8_t a, float b, int64_t c) { return a + b + (double)c; }
static pair combine(pair a, large b) { return (pair){a.whole + (int)b.words[4], a.part * 2}; }

static void log_level_from(void *context, const char *format, ...) {
  va_list list;
  va_start(list, format);
  log_level = (int)total_of_list(format, list) + (context != NULL);
  va_end(list);
}

const codec *codec_find(void) {
  static const codec found = {twice, mix, combine, log_level_from};
  return &found;
}

/* It changes its parameter, which is its own copy. */
pair pair_double(pair given) {
  volatile pair *own = &given;
  own->whole *= 2;
  own->part *= 2;
  return given;
}

struct shifted shifted_negate(struct shifted given) { return (struct shifted){-given.value}; }
int tail_count(struct tail given) { return given.count; }
int either_number(either given) { return *given.number; }
int call_old_style(old_style function) { return function(); }

double combine_with(combiner function) {
  pair result = function((pair){1, 0.25}, (large){{10, 20, 30, 40, 50}});
  return result.whole + result.part;
}

double total_of_list(const char *kinds, va_list list) {
  double sum = 0;
  for (int weight = 1; *kinds; kinds++, weight++) {
    sum += weight * (*kinds == 'i'   ? va_arg(list, int)
                     : *kinds == 'l' ? va_arg(list, long)
                     : *kinds == 'L' ? va_arg(list, long long)
                     : *kinds == 'd' ? va_arg(list, double)
                                     : strlen(va_arg(list, char *)));
  }
  return sum;
}

double total(const char *kinds, ...) {
  va_list list;
  va_start(list, kinds);
  double sum = total_of_list(kinds, list);
  va_end(list);
  return sum;
}

static void forward(list_logger function, const char *format, ...) {
  va_list list;
  va_start(list, format);
  function(format, list);
  va_end(list);
}

/* More than fit the registers of x86-64. */
#define MESSAGE                                                                              \
  "%s %d %ld %lld %.1f|%d%d%d|%.0f%.0f%.0f%.0f%.0f%.0f%.0f%.0f", "text", -1, -2L, 1LL << 40, \
      0.5, 1, 2, 3, 1., 2., 3., 4., 5., 6., 7., 8.

void log_to(logger direct, list_logger listed) {
  char row[4096] = "a frame that a trap leaves behind";
  if (direct) direct(row, MESSAGE);
  if (listed) forward(listed, MESSAGE);
}

long copy_upper(FILE *from, FILE *to) {
  long count = 0;
  fseek(from, 1, SEEK_SET);
  for (int letter; (letter = getc(from)) != EOF; count++) putc(toupper(letter), to);
  return count;
}

int close_it(FILE *file) { return fclose(file); }
