/* Assertions for the hosts in the folders here. tests/src/host.rs explains their comments. */

#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wzc.h>

#define FAIL(...)                                     \
  do {                                                \
    fprintf(stderr, "%s:%d: ", __FILE__, __LINE__);   \
    fprintf(stderr, __VA_ARGS__);                     \
    fputc('\n', stderr);                              \
    fflush(stdout);                                   \
    _Exit(1);                                         \
  } while (0)

#define CHECK(condition)                              \
  do {                                                \
    if (!(condition)) FAIL("not so: %s", #condition); \
  } while (0)

#define CHECK_EQUAL(actual, expected)                                               \
  do {                                                                              \
    long long actual_ = (long long)(actual), expected_ = (long long)(expected);     \
    if (actual_ != expected_) FAIL("%s is %lld, not %lld", #actual, actual_, expected_); \
  } while (0)

#define CHECK_STATUS(call, expected)                                                      \
  do {                                                                                    \
    wzc_status status_ = (call);                                                          \
    if (status_ != (expected))                                                            \
      FAIL("%s gave \"%s\", not \"%s\" (last error: %s)", #call, wzc_status_text(status_), \
           wzc_status_text(expected), wzc_last_error());                                  \
  } while (0)

#define CHECK_OK(call) CHECK_STATUS(call, WZC_OK)

/* A checked call, given without its last argument, returns this i32. */
#define CHECK_RESULT(expected, function, ...)   \
  do {                                          \
    int32_t result_;                            \
    CHECK_OK(function(__VA_ARGS__, &result_));  \
    CHECK_EQUAL(result_, expected);             \
  } while (0)

#define CHECK_CONTAINS(text, part)                                      \
  do {                                                                  \
    if (!strstr((text), (part))) FAIL("no \"%s\" in \"%s\"", (part), (text)); \
  } while (0)

/* The call fails, and wzc_last_error says this much. */
#define CHECK_ERROR(call, expected, part)   \
  do {                                      \
    CHECK_STATUS(call, expected);           \
    CHECK_CONTAINS(wzc_last_error(), part); \
  } while (0)

#endif
