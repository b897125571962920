// A callback gets its instance and its arguments, however many registers those take.

/* wat arities
(module
  (table 0 funcref)
  (func (export "call") (param $pointer i32) (param $count i32) (result i32)
    (block (block (block (block (block (block (block
      (br_table 0 1 2 3 4 5 6 (local.get $count)))
      (return (call_indirect (result i32) (local.get $pointer))))
      (return (call_indirect (param i32) (result i32) (i32.const 1) (local.get $pointer))))
      (return (call_indirect (param i32 i32) (result i32)
        (i32.const 1) (i32.const 2) (local.get $pointer))))
      (return (call_indirect (param i32 i32 i32) (result i32)
        (i32.const 1) (i32.const 2) (i32.const 3) (local.get $pointer))))
      (return (call_indirect (param i32 i32 i32 i32) (result i32)
        (i32.const 1) (i32.const 2) (i32.const 3) (i32.const 4) (local.get $pointer))))
      (return (call_indirect (param i32 i32 i32 i32 i32) (result i32)
        (i32.const 1) (i32.const 2) (i32.const 3) (i32.const 4) (i32.const 5)
        (local.get $pointer))))
    (call_indirect (param i32 i32 i32 i32 i32 i32) (result i32)
      (i32.const 1) (i32.const 2) (i32.const 3) (i32.const 4) (i32.const 5) (i32.const 6)
      (local.get $pointer))))
*/

#include "arities.wzc.h"
#include "check.h"

static arities *guest;

// Each appends its last argument as a decimal digit.
static int32_t of0(arities *caller) { return caller == guest ? 9 : 0; }
static int32_t of1(arities *caller, int32_t a) { return 10 * of0(caller) + a; }
static int32_t of2(arities *caller, int32_t a, int32_t b) { return 10 * of1(caller, a) + b; }
static int32_t of3(arities *caller, int32_t a, int32_t b, int32_t c) {
  return 10 * of2(caller, a, b) + c;
}
static int32_t of4(arities *caller, int32_t a, int32_t b, int32_t c, int32_t d) {
  return 10 * of3(caller, a, b, c) + d;
}
static int32_t of5(arities *caller, int32_t a, int32_t b, int32_t c, int32_t d, int32_t e) {
  return 10 * of4(caller, a, b, c, d) + e;
}
static int32_t of6(arities *caller, int32_t a, int32_t b, int32_t c, int32_t d, int32_t e,
                   int32_t f) {
  return 10 * of5(caller, a, b, c, d, e) + f;
}

static int32_t call(int32_t count, const char *signature, wzc_function function) {
  wzc_callback callback;
  int32_t result;
  CHECK_OK(wzc_callback_add(arities_instance(guest), signature, function, NULL, &callback));
  CHECK_OK(arities_call(guest, callback.pointer, count, &result));
  return result;
}

int main(void) {
  CHECK_OK(arities_new(NULL, NULL, &guest));
  CHECK_EQUAL(call(0, "() -> i32", WZC_FUNCTION(of0)), 9);
  CHECK_EQUAL(call(1, "(i32) -> i32", WZC_FUNCTION(of1)), 91);
  CHECK_EQUAL(call(2, "(i32, i32) -> i32", WZC_FUNCTION(of2)), 912);
  CHECK_EQUAL(call(3, "(i32, i32, i32) -> i32", WZC_FUNCTION(of3)), 9123);
  CHECK_EQUAL(call(4, "(i32, i32, i32, i32) -> i32", WZC_FUNCTION(of4)), 91234);
  CHECK_EQUAL(call(5, "(i32, i32, i32, i32, i32) -> i32", WZC_FUNCTION(of5)), 912345);
  CHECK_EQUAL(call(6, "(i32, i32, i32, i32, i32, i32) -> i32", WZC_FUNCTION(of6)), 9123456);
}
