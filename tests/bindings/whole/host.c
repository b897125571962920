/* Runs unchanged against either kind of guest. */

#define _POSIX_C_SOURCE 200809L

#include <check.h>
#include <whole.typed.h>

static int log_count;

static whole_char_ptr text(whole *lib, const char *host) {
  whole_char_ptr copy;
  CHECK_OK(whole_char_new(lib, strlen(host) + 1, &copy));
  CHECK_OK(whole_char_write(lib, copy, host, strlen(host)));
  return copy;
}

static void numbers(whole *lib) {
  const size_t wide = ((size_t)1 << 32) + 5;
  whole_span_ptr span;
  uint64_t size;
  int32_t number;
  CHECK_OK(whole_echo_size_typed(lib, SIZE_MAX, &size));
  CHECK(size == (whole_ulong_t)-1);
  CHECK_EQUAL(whole_echo_size_typed(lib, wide, &size) == WZC_OK, sizeof(whole_ulong_t) == 8);
  CHECK_STATUS(whole_echo_int_typed(lib, wide, &number), WZC_ERROR_OUT_OF_RANGE);
  CHECK_OK(whole_span_new(lib, 1, &span));
  CHECK_STATUS(whole_span_set_count(lib, span, 65536), WZC_ERROR_OUT_OF_RANGE);
  CHECK_STATUS(whole_span_set_small(lib, span, -9), WZC_ERROR_OUT_OF_RANGE);
  CHECK_OK(whole_shifted_negate_typed(lib, 5, &number));
  CHECK(number == -5 && whole_WHOLE_SMALL == 0.1f && whole_WHOLE_PAIRS == 64);
  CHECK_OK(whole_is_transient_typed(lib, whole_WHOLE_TRANSIENT, &number));
  CHECK_EQUAL(number, 1);
}

static void variables_and_macros(whole *lib) {
  whole_int32_ptr level;
  int32_t number;
  CHECK_OK(whole_log_level_address(lib, &level));
  CHECK_OK(whole_int32_set(lib, level, 4));
  CHECK_OK(whole_WHOLE_BUMP_typed(lib, 2));
  CHECK_OK(whole_current_level_typed(lib, &number));
  CHECK_OK(whole_triple_typed(lib, number, &number));
  CHECK_EQUAL(number, 18);
}

static void combine(whole *lib, whole_pair_ptr result, whole_pair_ptr small, whole_large_ptr large) {
  double part;
  (void)large;
  CHECK_OK(whole_pair_get_part(lib, small, &part));
  CHECK_OK(whole_pair_set_part(lib, result, part));
  CHECK_OK(whole_pair_set_whole(lib, result, 3));
}

static void pointers(whole *lib) {
  whole_codec_ptr codec;
  whole_combiner combiner;
  whole_old_style any;
  wzc_callback added;
  int32_t number;
  double real;
  CHECK_OK(whole_codec_find_typed(lib, &codec));
  CHECK_OK(whole_combiner_add(lib, combine, NULL, &added, &combiner));
  CHECK_OK(whole_combine_with_typed(lib, combiner, &real));
  CHECK(real == 3.25);
  whole_codec_scale scale;
  CHECK_OK(whole_codec_get_scale(lib, codec, &scale));
  CHECK_OK(whole_codec_scale_call(lib, scale, 21, &number));
  CHECK_EQUAL(number, 42);
  any.address = 0;
  CHECK(wzc_is_trap(whole_old_style_call(lib, any, &number)));
  wzc_clear_trap(whole_instance(lib));
}

static void log_message(whole *lib, whole_void_ptr context, whole_char_ptr format,
                        whole_void_ptr list) {
  char message[100];
  wzc_arguments each;
  whole_char_ptr first;
  int32_t second;
  int64_t third, fourth;
  double fifth;
  (void)context;
  CHECK_OK(wzc_whole_format(lib, format, list, message, sizeof message));
  CHECK_CONTAINS(message, "text -1 -2 1099511627776 0.5|123|12345678");
  CHECK_OK(wzc_whole_arguments(lib, list, &each));
  CHECK_OK(wzc_next_pointer(&each, &first.address));
  CHECK_OK(wzc_next_int(&each, &second));
  CHECK_OK(wzc_next_long(&each, &third));
  CHECK_OK(wzc_next_int64(&each, &fourth));
  CHECK_OK(wzc_next_double(&each, &fifth));
  CHECK_OK(whole_char_read_string(lib, first, message, sizeof message));
  CHECK(!strcmp(message, "text") && second == -1 && third == -2 && fourth == 1LL << 40);
  CHECK(fifth == 0.5);
  log_count++;
}

static void variable_arguments(whole *lib) {
  wzc_argument list[] = {wzc_int(1), wzc_double(2), wzc_int64(3), wzc_long(-4),
                         wzc_pointer(text(lib, "abc").address)};
  whole_void_ptr pack;
  whole_logger logger;
  whole_list_logger none = {0};
  wzc_callback added;
  double sum;
  CHECK_OK(wzc_whole_pack(lib, list, 5, &pack));
  CHECK_OK(whole_total_typed(lib, text(lib, "idLls"), pack, &sum));
  CHECK(sum == 13);
  list[0] = wzc_int(1LL << 32);
  CHECK_STATUS(wzc_whole_pack(lib, list, 1, &pack), WZC_ERROR_OUT_OF_RANGE);
  CHECK_OK(whole_logger_add(lib, log_message, NULL, &added, &logger));
  CHECK_OK(whole_log_to_typed(lib, logger, none));
  CHECK_EQUAL(log_count, 1);
}

static int64_t append(void *data, const void *bytes, size_t size) {
  strncat((char *)data, (const char *)bytes, 1);
  return size > 0;
}

static void files(whole *lib) {
  FILE *real = tmpfile();
  char output[8] = "";
  wzc_file from = wzc_file_over(fileno(real), WZC_FILE_READ), to = {.write = append, .data = output};
  whole_FILE_ptr input, upper;
  whole_long_t count;
  CHECK(fputs("wxyz", real) >= 0 && fflush(real) == 0);
  CHECK_OK(wzc_whole_file_open(lib, &from, &input));
  CHECK_OK(wzc_whole_file_open(lib, &to, &upper));
  CHECK_OK(whole_copy_upper_typed(lib, input, upper, &count));
  CHECK_OK(wzc_whole_file_close(lib, &to));
  CHECK_OK(wzc_whole_file_close(lib, &from));
  CHECK(count == 3 && !strcmp(output, "XYZ") && fclose(real) == 0);
}

int main(void) {
  whole *lib;
  CHECK_OK(whole_new(NULL, NULL, &lib));
  numbers(lib);
  variables_and_macros(lib);
  pointers(lib);
  variable_arguments(lib);
  files(lib);
  whole_delete(lib);
}
