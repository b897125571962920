/* Uses each kind of name that the C bindings have for those declarations. */

#include <desk.typed.h>
#include <wzc/symbols.h>

#include "../check.h"

static int logs;

static void log_message(desk *lib, desk_char_ptr format, desk_void_ptr list) {
  char text[16];
  wzc_arguments each;
  int32_t first;
  int64_t second;
  OK(wzc_desk_format(lib, format, list, text, sizeof text));
  OK(wzc_desk_arguments(lib, list, &each));
  OK(wzc_next_int(&each, &first));
  OK(wzc_next_long(&each, &second));
  CHECK(strcmp(text, "2 of 7") == 0 && first == 2 && second == 7);
  logs++;
}

static void variable_arguments(desk *lib) {
  wzc_argument list[] = {wzc_double(0.5), wzc_int(2), wzc_long(0), wzc_int64(0), wzc_pointer(0)};
  wzc_status (*signed_word)(wzc_arguments *, int64_t *) = wzc_next_int64;
  wzc_status (*word)(wzc_arguments *, uint64_t *) = wzc_next_ulong;
  wzc_status (*real)(wzc_arguments *, double *) = wzc_next_double;
  wzc_status (*pointer)(wzc_arguments *, uint32_t *) = wzc_next_pointer;
  desk_void_ptr pack;
  desk_logger logger;
  wzc_callback added;
  double sum;
  OK(wzc_desk_pack(lib, list, 5, &pack));
  OK(desk_desk_sum_typed(lib, 2, pack, &sum));
  OK(desk_logger_add(lib, log_message, NULL, &added, &logger));
  OK(desk_desk_log_typed(lib, logger));
  CHECK(sum == 2.5 && logs == 1 && signed_word && word && real && pointer);
}

static int64_t count_bytes(void *data, const void *bytes, size_t size) {
  *(size_t *)data += bytes ? size : 0;
  return (int64_t)size;
}

static void files(desk *lib) {
  size_t written = 0;
  FILE *input = tmpfile();
  CHECK(fputs("oak", input) >= 0 && fseek(input, 0, SEEK_SET) == 0);
  wzc_file from = wzc_file_over(fileno(input), WZC_FILE_READ | WZC_FILE_WRITE);
  wzc_file to = {.read = NULL, .write = count_bytes, .seek = NULL, .data = &written};
  desk_FILE_ptr source, target;
  int32_t count;
  OK(wzc_desk_file_open(lib, &from, &source));
  OK(wzc_desk_file_open(lib, &to, &target));
  OK(desk_desk_copy_typed(lib, source, target, &count));
  OK(wzc_desk_file_flush(lib, &to));
  CHECK(count == 3 && written == 3);
  OK(wzc_desk_file_close(lib, &from));
  OK(wzc_desk_file_close(lib, &to));
}

int main(void) {
  desk *lib;
  desk_int32_ptr drawers;
  desk_extent_ptr extent;
  desk_scaler scaler;
  desk_long_t depth;
  int32_t number;
  char report[200];

  OK(desk_new(NULL, NULL, &lib));
  OK(desk_desk_drawers_address(lib, &drawers));
  OK(desk_int32_set(lib, drawers, 5));
  OK(desk_desk_scaler_typed(lib, &scaler));
  OK(desk_scaler_call(lib, scaler, 2, &number));
  OK(desk_desk_next_typed(lib, number, &number));
  OK(desk_DESK_TWICE_typed(lib, number, &number));
  CHECK(number == 22);
  CHECK(desk_desk_next_typed(lib, 1LL << 32, &number) == WZC_ERROR_OUT_OF_RANGE);

  OK(desk_extent_new(lib, 2, &extent));
  OK(desk_extent_set_width(lib, desk_extent_at(extent, 1), 9));
  OK(desk_desk_turn_typed(lib, extent, desk_extent_at(extent, 1)));
  OK(desk_extent_get_depth(lib, extent, &depth));
  CHECK(depth == 9);
  variable_arguments(lib);
  files(lib);

  scaler.address = 0;
  CHECK(wzc_is_trap(desk_scaler_call(lib, scaler, 2, &number)));
  CHECK(wzc_trap_explain(desk_instance(lib), NULL, report, sizeof report) > 0);
  desk_delete(lib);
  return 0;
}
