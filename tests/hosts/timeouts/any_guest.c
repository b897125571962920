// An interrupt stops guests that would run for ever. This asserts no time. It prints how long
// the guest's thread still ran, which a busy machine does not inflate.

/* wat busy
(module
  (memory 16384)
  (table $big 2000000 externref)
  (func (export "loop") (loop (br 0)))
  (func (export "fill")
    (loop (memory.fill (i32.const 0) (i32.const 1) (i32.const 0x40000000)) (br 0)))
  (func (export "copy")
    (loop (memory.copy (i32.const 1) (i32.const 0) (i32.const 0x3fffffff)) (br 0)))
  (func (export "table")
    (loop (table.fill $big (i32.const 0) (ref.null extern) (i32.const 2000000)) (br 0)))
  (func $tail (export "tail_call") (return_call $tail))
  (func $tree (param i32)
    (if (local.get 0) (then
      (call $tree (i32.sub (local.get 0) (i32.const 1)))
      (call $tree (i32.sub (local.get 0) (i32.const 1))))))
  (func (export "calls") (call $tree (i32.const 100)))
  (tag $tag)
  (func $throw (throw $tag))
  (func (export "throw") (loop $again (try_table (catch $tag $again) (call $throw))))
  (table $kept 8000000 exnref)
  (func (export "collect")
    (loop $again
      (drop (block $catch (result exnref) (try_table (catch_all_ref $catch) (call $throw)) unreachable))
      (br $again)))
  ;; Spins at the end of 160,000 frames.
  (func $even (param i32) (result i32)
    (i32.add (call $odd (i32.sub (local.get 0) (i32.const 1))) (i32.const 1)))
  (func $odd (param i32) (result i32)
    (loop (br_if 0 (i32.eqz (local.get 0))))
    (i32.add (call $even (local.get 0)) (i32.const 2)))
  (func (export "deep") (drop (call $even (i32.const 80000)))))
*/

#include "busy.wzc.h"
#include "support.h"

static clockid_t guests_clock;
static double sent;

static double guests_milliseconds(void) {
  struct timespec now;
  clock_gettime(guests_clock, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void *interrupt(void *instance) {
  usleep(3000 + rand() % 3000);
  sent = guests_milliseconds();
  wzc_interrupt(instance);
  return NULL;
}

int main(void) {
  const char *names[] = {"loop", "fill", "copy", "table", "tail_call", "calls", "throw",
                         "collect", "deep"};
  busy *guest;
  CHECK(pthread_getcpuclockid(pthread_self(), &guests_clock) == 0);
  CHECK_OK(busy_new(NULL, NULL, &guest));
  wzc_instance *instance = busy_instance(guest);

  for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
    double slowest = 0;
    for (long round = short_or_long(3, 200); round > 0; round--) {
      pthread_t thread = start_thread(interrupt, instance);
      wzc_status status = wzc_call(instance, names[n], strlen(names[n]), "() -> ()", NULL, NULL);
      double stopped = guests_milliseconds();
      pthread_join(thread, NULL);
      CHECK_STATUS(status, WZC_TRAP_INTERRUPTED);
      if (stopped - sent > slowest) slowest = stopped - sent;
      wzc_clear_trap(instance);
    }
    printf("%s: stopped within %.3f ms\n", names[n], slowest);
  }
  /* The first fill never came to its end. */
  CHECK_EQUAL(*(char *)wzc_memory(instance, 0x3fffffff, 1), 0);
}
