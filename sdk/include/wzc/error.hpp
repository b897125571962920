// Failures: as an exception, and as the value that the try_ forms return.

#ifndef WZC_ERROR_HPP
#define WZC_ERROR_HPP

#include <wzc.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace wzc {

// A trap, a bad guest pointer, or a value that failed its validation.
class error : public std::runtime_error {
 public:
  error(wzc_status status, const std::string &message)
      : std::runtime_error(message), status_(status) {}

  wzc_status status() const noexcept { return status_; }

 private:
  wzc_status status_;
};

namespace detail {

struct failure {
  wzc_status status;
  const char *message = nullptr;  // in place of the status's own text
};

inline constexpr failure bad_pointer{WZC_TRAP_OUT_OF_BOUNDS,
                                     "a guest pointer is null or out of bounds"};
inline constexpr failure wide_pointer{WZC_TRAP_OUT_OF_BOUNDS,
                                      "a guest pointer is out of bounds: it has over 32 bits"};
inline constexpr failure long_string{WZC_TRAP_OUT_OF_BOUNDS, "a guest string is too long"};
inline constexpr failure foreign_pointer{WZC_ERROR_INVALID_ARGUMENT,
                                         "a pointer belongs to another sandbox"};
inline constexpr failure wide_number{WZC_ERROR_OUT_OF_RANGE,
                                     "a number does not fit the type that the library has for it"};
inline constexpr failure invalid_value{WZC_ERROR_INVALID_ARGUMENT,
                                       "a value from the sandbox failed its validation"};

inline const char *text_of(failure cause) noexcept {
  return cause.message ? cause.message : wzc_status_text(cause.status);
}

// Throws, or without exceptions aborts.
[[noreturn, gnu::cold, gnu::noinline]] inline void fail(failure cause) {
#ifdef __cpp_exceptions
  throw error(cause.status, text_of(cause));
#else
  std::fprintf(stderr, "wzc: %s\n", text_of(cause));
  std::abort();
#endif
}

class outcome {
 public:
  outcome(failure cause = {WZC_OK}) noexcept : cause_(cause) {}

  bool ok() const noexcept { return cause_.status == WZC_OK; }
  explicit operator bool() const noexcept { return ok(); }
  wzc_status status() const noexcept { return cause_.status; }
  const char *message() const noexcept { return text_of(cause_); }
  failure wzc_cause() const noexcept { return cause_; }

 private:
  failure cause_;
};

// For a static_assert that fails only where its template is used.
template <class...>
inline constexpr bool never = false;

}  // namespace detail

// A value, or why there is none.
template <class T = void>
class [[nodiscard]] result : public detail::outcome {
 public:
  result(T value) : value_(std::move(value)) {}
  result(detail::failure cause) noexcept : outcome(cause) {}

  // These fail as the plain form would, unless ok().
  T &value() & { return check(), *value_; }
  const T &value() const & { return check(), *value_; }
  T value() && { return check(), std::move(*value_); }

 private:
  // It tests the value and not the status, or gcc warns that the value may be uninitialized.
  void check() const {
    if (!value_) detail::fail(wzc_cause());
  }

  std::optional<T> value_;
};

template <>
class [[nodiscard]] result<void> : public detail::outcome {
 public:
  using outcome::outcome;

  void value() const {
    if (!ok()) detail::fail(wzc_cause());
  }
};

}  // namespace wzc

#endif
