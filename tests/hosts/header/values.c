// Values of every type pass through the header's calls, and results are 0 after a trap.
// guest: values.wat

#include "values.wzc.h"

#include "check.h"

static int32_t split(values *sandbox, int64_t value) {
  wzc_results(values_instance(sandbox))[1].i32 = (int32_t)value;
  return (int32_t)(value >> 32);
}

int main(void) {
  values_imports imports = {.host_split = split};
  values *sandbox;
  CHECK_OK(values_new(NULL, &imports, &sandbox));

  const wzc_v128 lanes = {5, -6};
  int32_t i32;
  int64_t i64;
  float f32;
  double f64;
  wzc_v128 v128;
  wzc_ref ref;
  CHECK_OK(values_reverse(sandbox, -1, INT64_MIN, 3.5f, 4.25, lanes, 7, &ref, &v128, &f64, &f32,
                          &i64, &i32));
  CHECK(i32 == -1 && i64 == INT64_MIN && f32 == 3.5f && f64 == 4.25 && ref == 7);
  CHECK(v128[0] == 5 && v128[1] == -6);

  CHECK_OK(values_last(sandbox, 1, 2, 3, 4, 5, 6, 0, 0, 0, 0, 0, 0, 0, 0, -lanes, 15, 16, &i32,
                       &v128, &i64, &f32));
  CHECK(i32 == 6 && v128[0] == -5 && v128[1] == 6 && i64 == 15 && f32 == 16);

  CHECK_EQUAL(values_halves_unchecked(sandbox, INT64_C(9) << 32 | 2), 7);

  CHECK_STATUS(values_fail(sandbox, &i32, &i64), WZC_TRAP_UNREACHABLE);
  CHECK(i32 == 0 && i64 == 0);
  values_delete(sandbox);
}
