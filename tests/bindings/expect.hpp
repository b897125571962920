// An assertion for C++ hosts, beside those of check.h.

#ifndef EXPECT_HPP
#define EXPECT_HPP

#include <check.h>

#include <exception>

#define CHECK_THROWS(expression, part)       \
  do {                                       \
    try {                                    \
      (void)(expression);                    \
      FAIL("%s did not throw", #expression); \
    } catch (const std::exception &thrown) { \
      CHECK_CONTAINS(thrown.what(), part);   \
    }                                        \
  } while (0)

#endif
