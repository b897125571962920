// Four threads, each with its own instance, work on one shared memory while it grows.

/* wat worker
(module
  (import "env" "memory" (memory 1 100 shared))
  (func (export "work") (local $round i32)
    (loop $again
      (drop (i32.atomic.rmw.add (i32.const 0) (i32.const 1)))
      (if (i32.eqz (i32.rem_u (local.get $round) (i32.const 5000)))
        (then (i32.atomic.store (i32.shl (memory.grow (i32.const 1)) (i32.const 16)) (i32.const 7))))
      (br_if $again (i32.lt_u (local.tee $round (i32.add (local.get $round) (i32.const 1)))
                              (i32.const 100000)))))
  (func (export "wait")
    (drop (memory.atomic.wait32 (i32.const 8) (i32.const 0) (i64.const -1)))))
*/

#include "support.h"
#include "worker.wzc.h"

static wzc_options options = WZC_OPTIONS_INIT;

static void *work(void *unused) {
  worker *guest;
  CHECK_OK(worker_new(&options, NULL, &guest));
  CHECK_OK(worker_work(guest));
  worker_delete(guest);
  return unused;
}

int main(void) {
  wzc_imports *imports;
  worker *guest;
  CHECK_OK(wzc_imports_new(&imports));
  CHECK_OK(wzc_imports_add_memory(imports, WZC_NAME("env"), WZC_NAME("memory"), 1, 100,
                                  WZC_MEMORY_SHARED));
  options.imports = imports;
  CHECK_OK(worker_new(&options, NULL, &guest));
  wzc_instance *instance = worker_instance(guest);

  pthread_t threads[4];
  for (int n = 0; n < 4; n++) threads[n] = start_thread(work, NULL);
  for (int n = 0; n < 4; n++) pthread_join(threads[n], NULL);
  wzc_imports_delete(imports);

  CHECK_EQUAL(wzc_memory_size(instance), 81 * PAGE);
  for (int page = 0; page <= 80; page++)
    CHECK_EQUAL(*(int32_t *)wzc_memory(instance, page * PAGE, 4), page ? 7 : 400000);

  CHECK_OK(wzc_deadline_set(instance, 10000000));
  CHECK_STATUS(worker_wait(guest), WZC_TRAP_INTERRUPTED);
}
