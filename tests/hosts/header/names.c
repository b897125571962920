// Every import and export has a C name of its own, whatever its text.
// guest: names.wat

#include "names.wzc.h"

#include "check.h"

#define RETURNING(type, number)                  \
  static type return_##number(names *sandbox) { \
    (void)sandbox;                               \
    return number;                               \
  }
RETURNING(int32_t, 10)
RETURNING(int64_t, 11)
RETURNING(int32_t, 12)
RETURNING(int32_t, 13)
RETURNING(int32_t, 14)
RETURNING(int32_t, 15)

int main(void) {
  names_imports imports = {
      .env_log = return_10,
      .env_log_2 = return_11,
      .a_b_2ec_2 = return_12,
      .a_b_2ec = return_13,
      .a_b_c = return_14,
      .a_b_c_2 = return_15,
      .import_int32_t = return_10,
      .import_EXIT_SUCCESS = return_10,
      .import__ = return_10,
      .import_7__2a_2f = return_10,
      .import_wzc_ref = return_10,
  };
  names *sandbox;
  CHECK_ERROR(names_new(NULL, NULL, &sandbox), WZC_ERROR_MISSING_IMPORT, "log");
  CHECK(!sandbox);
  CHECK_OK(names_new(NULL, &imports, &sandbox));

  CHECK_EQUAL(names_log_unchecked(sandbox), 10);
  CHECK_EQUAL(names_log_again_unchecked(sandbox), 10);
  CHECK_EQUAL(names_log_wide_unchecked(sandbox), 11);
  CHECK_EQUAL(names_dotted_unchecked(sandbox), 12);
  CHECK_EQUAL(names_like_dotted_unchecked(sandbox), 13);
  CHECK_EQUAL(names_left_unchecked(sandbox), 14);
  CHECK_EQUAL(names_right_unchecked(sandbox), 15);

  wzc_status (*const exports[])(names *, int32_t *) = {
      names_0new, names_00new,           names_int, names_0a_2eb,
      names_a_b,  names_0a_5fb_5funchecked, names_0,   names_0_00,
  };
  for (int i = 0; i < 8; i++) {
    int32_t result;
    CHECK_OK(exports[i](sandbox, &result));
    CHECK_EQUAL(result, i + 1);
  }
  names_delete(sandbox);
}
