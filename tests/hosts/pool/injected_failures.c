// Each allocation and system call of an instantiation fails in turn, in a process of its own. The
// result is an error or a working instance, and no more is left than after a run without failure.
// flags: -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=free
// flags: -Wl,--wrap=mmap,--wrap=mprotect,--wrap=memfd_create,--wrap=ftruncate

/* wat rich
(module
  (import "host" "answer" (func $answer (result i32)))
  (import "wasi_snapshot_preview1" "clock_time_get" (func (param i32 i64 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_close" (func (param i32) (result i32)))
  (memory $first 8)
  (memory $second 1)
  (table 4 funcref)
  (table 300 externref)
  (tag (param i32))
  (global $sum (mut i32) (i32.const 0))
  (elem (i32.const 1) $answer)
  (elem $passive func $start)
  (data (i32.const 8) "\01")
  (data (i32.const 400000) "\02")
  (data (memory $second) (i32.const 8) "\04")
  (data $passive "passive")
  (func $start
    (i32.add (i32.load (i32.const 8)) (i32.load (i32.const 400000)))
    (i32.add (i32.load $second (i32.const 8)))
    (global.set $sum))
  (start $start)
  (func (export "run") (result i32)
    (i32.add (global.get $sum) (call_indirect (result i32) (i32.const 1)))))
*/

#include <errno.h>
#include <sys/mman.h>
#include <wzc_wasi.h>

#include "rich.wzc.h"
#include "support.h"

static long countdown = -1, allocations;

static int fails(void) {
  if (countdown-- != 0) return 0;
  errno = ENOMEM;
  return 1;
}

static void *counted(void *allocation) {
  allocations += allocation != NULL;
  return allocation;
}

#define WRAP(type, name, parameters) \
  type __real_##name parameters;     \
  type __wrap_##name parameters

WRAP(void *, malloc, (size_t size)) { return fails() ? NULL : counted(__real_malloc(size)); }
WRAP(void *, calloc, (size_t count, size_t size)) {
  return fails() ? NULL : counted(__real_calloc(count, size));
}
WRAP(void *, realloc, (void *old, size_t size)) {
  return !old ? __wrap_malloc(size) : fails() ? NULL : __real_realloc(old, size);
}
WRAP(int, posix_memalign, (void **out, size_t alignment, size_t size)) {
  return fails() || __real_posix_memalign(out, alignment, size) || !counted(*out) ? ENOMEM : 0;
}
WRAP(void, free, (void *allocation)) {
  allocations -= allocation != NULL;
  __real_free(allocation);
}
WRAP(void *, mmap, (void *at, size_t size, int rights, int flags, int file, off_t offset)) {
  return fails() ? MAP_FAILED : __real_mmap(at, size, rights, flags, file, offset);
}
WRAP(int, mprotect, (void *at, size_t size, int rights)) {
  return fails() ? -1 : __real_mprotect(at, size, rights);
}
WRAP(int, memfd_create, (const char *name, unsigned flags)) {
  return fails() ? -1 : __real_memfd_create(name, flags);
}
WRAP(int, ftruncate, (int file, off_t size)) { return fails() ? -1 : __real_ftruncate(file, size); }

/* What a child process tells its parent. */
static struct report {
  int injected;
  wzc_status status;
  long allocations;
  usage usage;
} *report;

static long failing;
static wzc_snapshot *snapshot;
static wzc_options options = WZC_OPTIONS_INIT;

static int32_t answer(rich *guest) { return guest ? 35 : 0; }

static wzc_status create(rich **out) {
  if (!snapshot) return rich_new(&options, &(rich_imports){answer}, out);
  wzc_instance *instance;
  wzc_status status = wzc_snapshot_fork(snapshot, &options, &instance);
  *out = (rich *)instance;
  return status;
}

static void create_and_use(void) {
  rich *guest;
  CHECK_OK(create(&guest));
  CHECK_RESULT(42, rich_run, guest);
  rich_delete(guest);
}

static void attempt(void) {
  rich *guest;
  countdown = failing;
  report->status = create(&guest);
  report->injected = countdown < 0;
  countdown = -1;
  if (report->status == WZC_OK)
    CHECK_RESULT(42, rich_run, guest);
  else
    CHECK_STATUS(report->status, WZC_ERROR_OUT_OF_MEMORY);
  rich_delete(guest);

  create_and_use();
  wzc_set_pool_size(0);
  report->allocations = allocations;
  report->usage = current_usage();
}

static void fail_each_step(const char *what) {
  failing = -1;
  CHECK_EQUAL(run_in_child(attempt), 0);
  struct report clean = *report;

  long errors = 0;
  for (failing = 0; report->injected; failing++) {
    if (run_in_child(attempt) != 0) FAIL("%s: died of failure %ld", what, failing);
    if (report->allocations > clean.allocations || report->usage.mappings > clean.usage.mappings ||
        report->usage.mapped_kib > clean.usage.mapped_kib + 256 ||
        report->usage.descriptors > clean.usage.descriptors)
      FAIL("%s: leaked after failure %ld", what, failing);
    errors += report->status != WZC_OK;
  }
  printf("%s: %ld failures gave %ld errors\n", what, failing - 1, errors);
  CHECK(errors > 0);
}

int main(void) {
  report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  /* The buffer of the last error stays for as long as the thread does. */
  CHECK_STATUS(wzc_reset(NULL), WZC_ERROR_INVALID_ARGUMENT);

  fail_each_step("the first instance");
  create_and_use();
  fail_each_step("a pooled slot");

  wzc_wasi_config *config;
  CHECK_OK(wzc_wasi_config_new(&config));
  CHECK_OK(wzc_wasi_inherit_stdio(config));
  options.wasi = config;
  fail_each_step("with descriptors");

  rich *original;
  CHECK_OK(create(&original));
  CHECK_OK(wzc_snapshot_new(rich_instance(original), &snapshot));
  fail_each_step("a fork");
}
