// A library that imports WASI works with no options, and its exit is only a status.

/* wat library
(module
  (import "wasi_snapshot_preview1" "clock_time_get" (func $time (param i32 i64 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory 1)
  (func (export "now") (result i64)
    (drop (call $time (i32.const 0) (i64.const 0) (i32.const 8)))
    (i64.load (i32.const 8)))
  (func (export "print") (result i32)
    (call $write (i32.const 1) (i32.const 0) (i32.const 0) (i32.const 0)))
  (func (export "quit") (param i32) (call $exit (local.get 0))))
*/

#include "check.h"
#include "library.wzc.h"
#include <time.h>
#include <wzc_wasi.h>

enum { WASI_BADF = 8 };

int main(void) {
  library *sandbox;
  int64_t now;
  int32_t error;
  uint32_t code;
  CHECK_OK(library_new(NULL, NULL, &sandbox));
  CHECK_OK(library_now(sandbox, &now));
  CHECK(llabs(now / 1000000000 - time(NULL)) < 600);
  CHECK_OK(library_print(sandbox, &error));
  CHECK_EQUAL(error, WASI_BADF);

  CHECK(!wzc_wasi_exit_code(library_instance(sandbox), &code));
  CHECK_STATUS(library_quit(sandbox, 3), WZC_TRAP_EXIT);
  CHECK(wzc_wasi_exit_code(library_instance(sandbox), &code));
  CHECK_EQUAL(code, 3);
  CHECK_OK(wzc_reset(library_instance(sandbox)));
  CHECK_OK(library_now(sandbox, &now));
  library_delete(sandbox);
}
