// Every type, many arguments and several results pass in both directions.

/* wat values
(module
  (type $wide (func (param i32 i64 f32 f64 i32 i32 i32 i64 i32 v128
                           f64 f64 f64 f64 f64 f64 f32) (result f64)))
  (import "host" "wide" (func $wide (type $wide)))
  (import "host" "pair" (func $pair (param i32) (result i32 f64)))
  (table 0 funcref)
  (global (export "vector") (mut v128) (v128.const i64x2 1 2))
  (global (export "constant") f64 (f64.const 2.5))
  (export "wide" (func $wide))
  (func (export "call_wide") (param $pointer i32) (result f64)
    (call_indirect (type $wide)
      (i32.const 1) (i64.const 2) (f32.const 3) (f64.const 4) (i32.const 5) (i32.const 6)
      (i32.const 7) (i64.const 8) (i32.const 9) (v128.const i64x2 10 11) (f64.const 12)
      (f64.const 13) (f64.const 14) (f64.const 15) (f64.const 16) (f64.const 17) (f32.const 18)
      (local.get $pointer)))
  (func (export "several") (param i32 externref) (result i32 f64 v128 externref)
    (call $pair (local.get 0))
    (i64x2.add (global.get 0) (global.get 0))
    (local.get 1)))
*/

#include "check.h"
#include "values.wzc.h"

static void *data_seen;

static double wide(values *guest, int32_t a, int64_t b, float c, double d, int32_t e, int32_t f,
                   int32_t g, int64_t h, int32_t i, wzc_v128 j, double k, double l, double m,
                   double n, double o, double p, float q) {
  double all[] = {a, b, c, d, e, f, g, h, i, j[0], j[1], k, l, m, n, o, p, q};
  data_seen = wzc_callback_data(values_instance(guest));
  for (int at = 0; at < 18; at++) CHECK_EQUAL(all[at], at + 1);
  return 0.5;
}

static int32_t pair(values *guest, int32_t value) {
  wzc_results(values_instance(guest))[1].f64 = value / 2.0;
  return value + 1;
}

int main(void) {
  values *guest;
  double real;
  CHECK_OK(values_new(NULL, &(values_imports){wide, pair}, &guest));
  wzc_instance *instance = values_instance(guest);

  wzc_v128 vector = {10, 11};
  CHECK_OK(values_wide(guest, 1, 2, 3, 4, 5, 6, 7, 8, 9, vector, 12, 13, 14, 15, 16, 17, 18, &real));
  CHECK(real == 0.5);

  wzc_callback callback;
  const char *signature =
      "(i32, i64, f32, f64, i32, i32, i32, i64, i32, v128, f64, f64, f64, f64, f64, f64, f32) -> f64";
  CHECK_OK(wzc_callback_add(instance, signature, WZC_FUNCTION(wide), &real, &callback));
  CHECK_OK(values_call_wide(guest, callback.pointer, &real));
  CHECK(real == 0.5 && data_seen == &real);

  int32_t first;
  wzc_ref last;
  CHECK_OK(values_several(guest, 5, 77, &first, &real, &vector, &last));
  CHECK(first == 6 && real == 2.5 && vector[0] == 2 && vector[1] == 4 && last == 77);

  wzc_value list[4] = {{.v128 = {20, 30}}};
  CHECK_OK(wzc_global_set(instance, WZC_NAME("vector"), "v128", list));
  CHECK_OK(wzc_global_get(instance, WZC_NAME("constant"), "f64", list));
  CHECK(list[0].f64 == 2.5);
  CHECK(wzc_global_set(instance, WZC_NAME("constant"), "f64", list) != WZC_OK);

  list[0].i32 = 9;
  list[1].ref = 88;
  CHECK_OK(wzc_call(instance, WZC_NAME("several"), "(i32,externref)->(i32, f64, v128, externref)",
                    list, list));
  CHECK(list[0].i32 == 10 && list[1].f64 == 4.5 && list[2].v128[1] == 60 && list[3].ref == 88);

  CHECK_OK(wzc_callback_add(instance, "(i32) -> (i32, f64)", WZC_FUNCTION(pair), NULL, &callback));
  CHECK_STATUS(values_call_wide(guest, callback.pointer, &real), WZC_TRAP_CALL_TYPE_MISMATCH);
}
