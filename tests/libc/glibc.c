// Where glibc's layouts, constants or results differ from musl's.
#define _GNU_SOURCE
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

struct pair { int key, order; };

static int by_key(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static void once(void) { puts("once"); }

static void locks(void) {
  pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER,
                  nested = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  pthread_mutex_lock(&plain), pthread_mutex_lock(&nested);
  printf("%d %d\n", pthread_mutex_trylock(&plain), pthread_mutex_trylock(&nested));
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  printf("%d\n", pthread_cond_timedwait(&condition, &plain, &(struct timespec){1, 0}));
  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  pthread_rwlock_rdlock(&lock);
  printf("%d\n", pthread_rwlock_trywrlock(&lock));
  pthread_rwlock_unlock(&lock);
  printf("%d\n", pthread_rwlock_trywrlock(&lock));
  mtx_t standard;
  mtx_init(&standard, mtx_plain), mtx_lock(&standard);
  printf("%d\n", mtx_trylock(&standard) == thrd_busy);

  static pthread_once_t flag = PTHREAD_ONCE_INIT;
  pthread_once(&flag, once), pthread_once(&flag, once);
  pthread_key_t key;
  pthread_key_create(&key, NULL), pthread_setspecific(key, "kept");
  puts(pthread_getspecific(key));
}

int main(void) {
  locks();

  regex_t pattern;
  regmatch_t matches[3] = {{4, 9}};
  regcomp(&pattern, "(a+)(b*)", REG_EXTENDED);
  printf("%zu %d", pattern.re_nsub, regexec(&pattern, "ab  xaabbb", 3, matches, REG_STARTEND));
  for (int i = 0; i < 3; i++) printf(" %d-%d", matches[i].rm_so, matches[i].rm_eo);
  printf(" %d\n", regexec(&pattern, "xyz", 3, matches, 0) == REG_NOMATCH);

  unsigned classes = 0;
  for (int c = -1; c < 256; c++) {
    classes = classes * 31 + !!isalpha(c) + 2 * !!ispunct(c) + 4 * !!isspace(c) + toupper(c);
  }
  printf("%x %d\n", classes, rand());

  srand(-5);
  struct pair pairs[300];
  for (int i = 0; i < 300; i++) pairs[i] = (struct pair){rand() % 9, i};
  qsort(pairs, 300, sizeof *pairs, by_key);
  for (int i = 0; i < 300; i += 17) printf("%d:%d ", pairs[i].key, pairs[i].order);

  void *library = dlopen("libmissing.so", RTLD_NOW);
  printf("\n%d %d %d\n", !library, !!dlerror(), !!__builtin_cpu_supports("sse2"));

  char message[20];
  printf("%s %s\n", basename("/usr/lib"), strerror_r(2, message, sizeof message));
}
