/* What compilers make of C that a lifter could get wrong. Each line that it prints is one construct. */
#include <alloca.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

/* Keeps the compiler from working the answers out. */
static volatile int one = 1;

/* Defined in assembly.asm. */
long sum_by_table(const unsigned char *codes, long count);
long sum_from_second(const unsigned char *codes, long count);
int exchange_high_byte(char *byte);
uint64_t add_with_carry(uint64_t *to, const uint64_t *from, long count);
void reverse_bytes(char *sixteen);

APART static long dense(int code, long x) {
  switch (code) {
    case -2: return x + 7;
    case -1: x *= 3; /* fall through */
    case 0: return x ^ 0x55;
    case 1: return x << 3;
    case 2: return x / 5;
    case 4: return -x;
    case 5:
      switch ((unsigned char)x) {
        case 0: return x + one;
        case 1: return x * x;
        case 2: return x - 9;
        case 3: return x % 7;
        case 4: return x | 64;
        default: return 1;
      }
    default: return 0;
  }
}

/* Its table has no bound. */
APART static long exhaustive(unsigned code, long x) {
  switch (code) {
    case 0: return x + 1;
    case 1: return x * 5;
    case 2: return x - one;
    case 3: return x >> 1;
    case 4: return x ^ 99;
    default: __builtin_unreachable();
  }
}

static long jump_tables(void) {
  long sum = 0;
  for (int i = 0; i < 120 * one; i++) sum += dense(i % 11 - 4, i / 11) + exhaustive(i % 5, sum & 255);
  return sum;
}

APART static long computed_goto(const char *code) {
  static void *const addresses[] = {&&stop, &&add, &&twice, &&relative};
  static const int distances[] = {0, (int)(&&add - &&stop), (int)(&&twice - &&stop)};
  long value = one;
  goto *addresses[*code++ - '0'];
add:
  value += 3;
  goto *addresses[*code++ - '0'];
twice:
  value *= 2;
  goto *addresses[*code++ - '0'];
relative:
  goto *(&&stop + distances[*code++ - '0']);
stop:
  return value;
}

/* Without tail calls, the optimised builds would run out of stack. */
#ifdef __OPTIMIZE__
#define HOPS 5000000
#else
#define HOPS 5000
#endif
static long ping(long left, long sum);
static long (*volatile next_hop)(long, long) = ping;
APART static long pong(long left, long sum) { return left ? next_hop(left - 1, sum + 2) : sum; }
APART static long ping(long left, long sum) { return left ? pong(left - 1, sum ^ left) : sum; }

struct pair { long first, second; };
struct mixed { double real; int whole; };
struct large { long words[5]; };

APART static struct pair swapped(struct pair pair) { return (struct pair){pair.second, pair.first}; }
APART static struct mixed halved(struct mixed it) { return (struct mixed){it.real / 2, it.whole / 2}; }
APART static struct large raised(struct large it, long by) {
  for (int i = 0; i < 5; i++) it.words[i] += by * i;
  return it;
}
APART static double many(long a, long b, long c, long d, long e, long f, long g, float h, char i) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}
static int descending(const void *left, const void *right) { return *(const int *)right - *(const int *)left; }

static struct {
  struct pair (*swapped)(struct pair);
  struct mixed (*halved)(struct mixed);
  struct large (*raised)(struct large, long);
  double (*many)(long, long, long, long, long, long, long, float, char);
  size_t (*of_libc)(const char *);
} volatile pointers = {swapped, halved, raised, many, strlen};

static void function_pointers(void) {
  struct pair pair = pointers.swapped((struct pair){one, 2});
  struct mixed mixed = pointers.halved((struct mixed){one, 9});
  struct large large = pointers.raised((struct large){{1, 2, 3, 4, 5}}, 10);
  int sorted[] = {3, 9, one, 5};
  qsort(sorted, 4, sizeof *sorted, descending);
  printf("function pointers: %ld %ld %g %d %ld %g %zu %d %d %d\n", pair.first, pair.second, mixed.real,
         mixed.whole, large.words[4], pointers.many(1, 2, 3, 4, 5, 6, 7, 0.5f, -1),
         pointers.of_libc("four"), sorted[0], pointers.swapped == swapped, pointers.of_libc == strlen);
}

APART static double sum_list(const char *kinds, va_list list) {
  double sum = 0;
  for (; *kinds; kinds++) {
    sum *= 2;
    if (*kinds == 'i') sum += va_arg(list, int);
    if (*kinds == 'd') sum += va_arg(list, double);
    if (*kinds == 'p') sum += va_arg(list, struct pair).second;
  }
  return sum;
}

APART static double sum_twice(const char *kinds, ...) {
  va_list list, copy;
  va_start(list, kinds);
  va_copy(copy, list);
  double sum = sum_list(kinds, list) + sum_list(kinds, copy);
  va_end(copy);
  va_end(list);
  return sum;
}

static void varargs(void) {
  double (*volatile pointer)(const char *, ...) = sum_twice;
  printf("varargs: %g %g %g\n", sum_twice("ii", 1, -3), pointer("dip", 0.5, 3, (struct pair){4, 5}),
         sum_twice("idididididididddd", 1, .1, 2, .2, 3, .3, 4, .4, 5, .5, 6, .6, 7, .7, .8, .9, 1.));
  /* Only al says which vector registers a call through a pointer takes, and two calls may be merged. */
  printf("by pointer: %g\n", pointer("dddddddd", .1, .2, .3, .4, .5, .6, .7, .8));
  for (volatile int many = 0; many < 2; many++) {
    printf("merged: %g\n", many ? pointer("dddddd", 1., 2., 3., 4., 5., 6.) : pointer("ddddd", 9., 8., 7., 6., 5.));
  }
}

APART static long fill(char *to, int size) {
  memset(to, size, size);
  return to[size - 1];
}

APART static long dynamic_frames(int depth) {
  _Alignas(128) char aligned[40];
  char *kept = alloca(depth * 24 + 1), *volatile address = aligned;
  long sum = fill(kept, depth * 24 + 1) + fill(aligned, 40) + (uintptr_t)address % 128;
  for (int size = one; size < 100; size += 33) {
    char array[size];
    sum += fill(array, size);
  }
  return sum + (depth ? dynamic_frames(depth - 1) : 0) + kept[0] + aligned[39];
}

_Thread_local long shared_local = 40;
static _Thread_local _Alignas(64) char zeroed_local[100];
static _Thread_local long (*local_pointer)(long, long) = ping;

APART static long *address_of_local(void) { return &shared_local; }

static void thread_locals(void) {
  char *volatile address = zeroed_local;
  shared_local += one;
  *address_of_local() *= 2;
  zeroed_local[99 * one] += 5;
  printf("thread-locals: %ld %d %d %d %ld\n", shared_local, address[0], address[99],
         (int)((uintptr_t)address % 64), local_pointer(3, 0));
  local_pointer = pong;
}

APART static long protected_frame(int size) {
  char buffer[16];
  return fill(buffer, size) + buffer[0];
}

static jmp_buf outer, inner;

APART static long descend(int depth, jmp_buf to, int value) {
  char *room = alloca(depth + 8);
  if (depth == 0 && one) longjmp(to, value);
  return depth < 0 ? 0 : fill(room, depth + 8) + descend(depth - 1, to, value) + room[0];
}

APART static void jump_twice(void) {
  if (setjmp(inner) == 0) descend(3, inner, 0);
  descend(5, outer, 7);
}

APART static long jumps(long kept) {
  volatile long rounds = 0;
  switch (setjmp(outer)) {
    case 0: jump_twice(); return -1;
    case 7:
      /* If a jump lost any stack, this many would use it up. */
      if (++rounds < 30000) jump_twice();
      return rounds + kept;
    default: return -2;
  }
}

static void assembly(void) {
  uint64_t to[] = {~0ull, ~0ull, 5, ~0ull}, from[] = {one, 0, 1, 2};
  const unsigned char codes[] = {0, 1, 2, 1, 0};
  char text[] = "0123456789abcdef";
  uint64_t carry = add_with_carry(to, from, 4);
  reverse_bytes(text);
  int exchanged = exchange_high_byte(text);
  printf("nasm: %ld %ld %d %d %d %x %s\n", sum_by_table(codes, 5), sum_from_second(codes, 4), (int)carry,
         (int)to[1], (int)to[2], exchanged, text);
}

/* With an argument, it overflows a buffer. */
int main(int count, char **words) {
  (void)words;
  printf("stack protector: %ld\n", protected_frame(count > 1 ? 64 * one : 16));
  printf("jump tables: %ld\n", jump_tables());
  printf("computed goto: %ld\n", computed_goto("12313221300"));
  printf("tail calls: %ld\n", ping(HOPS * one, 0));
  function_pointers();
  varargs();
  printf("alloca: %ld\n", dynamic_frames(4 * one));
  thread_locals();
  printf("setjmp: %ld\n", jumps(12 * one));
  assembly();
}
