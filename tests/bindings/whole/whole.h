/* What a C interface has besides plain functions. */

#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define WHOLE_RATIO (1 / 4.0 + 1e-1f)
#define WHOLE_SMALL 0.1f
#define WHOLE_ENDLESS (-INFINITY)
#define WHOLE_FAILED ((void *)-1)
#define WHOLE_TRANSIENT ((release) - 1)
#define WHOLE_PAIRS (4 * sizeof(pair))
#define WHOLE_CLAMP(n, most) ((n) > (most) ? (most) : (n))
#define WHOLE_BUMP(by) \
  do log_level += (by); \
  while (0)
#define WHOLE_ORIGIN (&origin)
#define WHOLE_UNNAMED(n) (n)

typedef struct pair {
  int whole;
  double part;
} pair;
typedef struct {
  long words[5];
} large;
typedef struct {
  size_t length;
  uint16_t count;
  uint8_t byte;
  int small : 4;
} span;
struct shifted {
  int : 8;
  int value : 8;
};
struct tail {
  int count;
  char data[0];
};
typedef union {
  int *number;
  const char *text;
} either __attribute__((transparent_union));

typedef void (*release)(void *);
typedef void (*logger)(void *context, const char *format, ...);
typedef void (*list_logger)(const char *format, va_list);
typedef pair (*combiner)(pair, large);
typedef int (*old_style)();
typedef struct {
  int (*scale)(int);
  double (*mix)(int8_t, float, int64_t);
  combiner combine;
  logger log;
} codec;

extern int log_level;
extern const char greeting[];
extern pair origin;
extern release whole_free;
extern _Thread_local short per_thread;
extern int never_defined;
static const double whole_pi = 3.25;
static int one_for_each_file;

int current_level(void);
const codec *codec_find(void);
uint64_t echo_size(size_t);
int echo_int(int);
int is_failed(void *);
int is_transient(release);
int released(void);

pair pair_double(pair);
struct shifted shifted_negate(struct shifted);
int tail_count(struct tail);
int either_number(either);
double combine_with(combiner);
int call_old_style(old_style);

/* Each letter of `kinds` is an argument: int, long, long long, double or string. */
double total(const char *kinds, ...);
double total_of_list(const char *kinds, va_list);
void log_to(logger, list_logger);

long copy_upper(FILE *from, FILE *to);
int close_it(FILE *);

int missing(void);
static inline int triple(int n) { return 3 * n; }
static inline pair pair_of(int whole) { return (pair){whole, 0.5}; }
static inline int needs_missing(void) { return missing(); }
inline int no_definition(int n) { return n + 1; }
