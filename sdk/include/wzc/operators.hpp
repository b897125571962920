// Arithmetic on tainted values. The result is tainted too, and is defined for all operands:
// integers wrap, a shift count is taken modulo the width, and a division by 0 gives 0.

#ifndef WZC_OPERATORS_HPP
#define WZC_OPERATORS_HPP

#include <wzc/reference.hpp>

namespace wzc {
namespace detail {

template <class T>
inline constexpr bool is_from_guest = is_tainted<T> || is_ref<T> || is_handle<T>;

template <class... Operands>
using if_from_guest = std::enable_if_t<(is_from_guest<Operands> || ...), int>;

template <class T>
inline constexpr bool is_operand =
    is_number<T> || std::is_null_pointer_v<T> || is_ref<T> || is_handle<T>;
template <class T>
inline constexpr bool is_operand<tainted<T>> = is_number<T>;

template <bool Fit, class A, class B>
using if_operands = std::enable_if_t<(is_operand<A> && is_operand<B>) == Fit, if_from_guest<A, B>>;

// For a guest's value that meets a stream, a host pointer, a string or the like.
template <class A, class B>
void refuse_operands() {
  constexpr bool has_pointer = is_handle<A> || is_handle<B>;
  static_assert(!has_pointer,
                "wzc: a guest pointer is not a host pointer: use .read_array() or .read_string()");
  static_assert(has_pointer,
                "wzc: this value is tainted: use .validate(), .in_range() or .one_of() first");
}

template <class T>
using loaded_type = std::decay_t<decltype(loaded(std::declval<const T &>()))>;

template <class T>
auto number(const T &operand) {
  static_assert(is_number<decltype(raw(loaded(operand)))>, "wzc: this operator needs numbers");
  return +raw(loaded(operand));
}

// Applies `operation` in the type that C would, except that a signed integer wraps.
template <class A, class B, class Operation>
auto wrapping(A a, B b, Operation operation) {
  using T = decltype(a + b);
  if constexpr (std::is_integral_v<T>) {
    using U = std::make_unsigned_t<T>;
    return tainted<T>(static_cast<T>(operation(static_cast<U>(a), static_cast<U>(b))));
  } else {
    return tainted<T>(operation(static_cast<T>(a), static_cast<T>(b)));
  }
}

template <class A, class B, class Operation>
auto dividing(A a, B b, Operation operation) {
  using T = decltype(a + b);
  auto x = comparable(static_cast<T>(a)), y = comparable(static_cast<T>(b));
  if constexpr (std::is_integral_v<T>) {
    return tainted<T>(y == 0 ? 0 : static_cast<T>(operation(x, y)));
  } else {
    return tainted<T>(operation(static_cast<T>(x), static_cast<T>(y)));
  }
}

template <class A, class B>
unsigned shift_count(A, B count) {
  return static_cast<unsigned>(count) % (8 * sizeof(A));
}

template <class T>
auto comparison_key(const T &operand) {
  if constexpr (std::is_null_pointer_v<T>) {
    return wide(0);
  } else if constexpr (is_handle<loaded_type<T>>) {
    return comparable(loaded(operand).address().unchecked());
  } else {
    return comparable(number(operand));
  }
}

}  // namespace detail

// The first form refuses. It returns a `Refused`, so that no second error follows.
#define WZC_OPERATOR_OR(symbol, Refused, refused)                                  \
  template <class A, class B, detail::if_operands<false, std::decay_t<A>, B> = 0> \
  Refused operator symbol([[maybe_unused]] A &&a, const B &) {                     \
    detail::refuse_operands<std::decay_t<A>, B>();                                 \
    return refused;                                                                \
  }                                                                                \
  template <class A, class B, detail::if_operands<true, A, B> = 0>                 \
  auto operator symbol(const A &a, const B &b)

#define WZC_OPERATOR(symbol) WZC_OPERATOR_OR(symbol, A &&, std::forward<A>(a))

#define WZC_ARITHMETIC(symbol, rule) \
  detail::rule(detail::number(a), detail::number(b), [](auto x, auto y) { return x symbol y; })

#define WZC_COMPARISON(symbol)                                                        \
  WZC_OPERATOR_OR(symbol, bool, false) {                                              \
    return tainted<bool>(detail::comparison_key(a) symbol detail::comparison_key(b)); \
  }

#define WZC_ASSIGNMENT(symbol)                                            \
  template <class A, class B, detail::if_from_guest<std::decay_t<A>> = 0> \
  void operator symbol## = (A && a, const B &b) {                         \
    if constexpr (detail::is_ref<std::decay_t<A>>) {                      \
      const auto &operand = detail::loaded(b);                            \
      constexpr char name = #symbol[0];                                   \
      constexpr bool is_mask = name == '&' || name == '|' || name == '^'; \
      a.wzc_update(a symbol operand, operand, is_mask);                   \
    } else {                                                              \
      a = a symbol b;                                                     \
    }                                                                     \
  }

WZC_OPERATOR(+) {
  if constexpr (detail::is_handle<detail::loaded_type<A>>) {
    return detail::loaded(a).wzc_advance(detail::index_value(b));
  } else {
    return WZC_ARITHMETIC(+, wrapping);
  }
}

WZC_OPERATOR(-) {
  if constexpr (detail::is_handle<detail::loaded_type<B>>) {
    auto end = detail::loaded(a).wzc_advance(0);
    auto bytes = detail::comparison_key(end) - detail::comparison_key(b);
    return tainted<std::int64_t>(static_cast<std::int64_t>(bytes / end.wzc_stride()));
  } else if constexpr (detail::is_handle<detail::loaded_type<A>>) {
    return detail::loaded(a).wzc_advance(-detail::index_value(b));
  } else {
    return WZC_ARITHMETIC(-, wrapping);
  }
}

WZC_OPERATOR(*) { return WZC_ARITHMETIC(*, wrapping); }
WZC_OPERATOR(&) { return WZC_ARITHMETIC(&, wrapping); }
WZC_OPERATOR(|) { return WZC_ARITHMETIC(|, wrapping); }
WZC_OPERATOR(^) { return WZC_ARITHMETIC(^, wrapping); }
WZC_OPERATOR(/) { return WZC_ARITHMETIC(/, dividing); }
WZC_OPERATOR(%) { return WZC_ARITHMETIC(%, dividing); }

WZC_OPERATOR(<<) {
  auto value = detail::number(a);
  auto bits = static_cast<std::make_unsigned_t<decltype(value)>>(value);
  return tainted(
      static_cast<decltype(value)>(bits << detail::shift_count(value, detail::number(b))));
}

WZC_OPERATOR(>>) {
  auto value = detail::number(a);
  return tainted(value >> detail::shift_count(value, detail::number(b)));
}

template <class A, std::enable_if_t<detail::is_tainted<A> || detail::is_ref<A>, int> = 0>
auto operator-(const A &a) {
  return 0 - a;
}

template <class A, std::enable_if_t<detail::is_tainted<A> || detail::is_ref<A>, int> = 0>
auto operator~(const A &a) {
  return tainted(~detail::number(a));
}

WZC_COMPARISON(==)
WZC_COMPARISON(!=)
WZC_COMPARISON(<)
WZC_COMPARISON(<=)
WZC_COMPARISON(>)
WZC_COMPARISON(>=)

WZC_ASSIGNMENT(+)
WZC_ASSIGNMENT(-)
WZC_ASSIGNMENT(*)
WZC_ASSIGNMENT(/)
WZC_ASSIGNMENT(%)
WZC_ASSIGNMENT(&)
WZC_ASSIGNMENT(|)
WZC_ASSIGNMENT(^)
WZC_ASSIGNMENT(<<)
WZC_ASSIGNMENT(>>)

#undef WZC_OPERATOR_OR
#undef WZC_OPERATOR
#undef WZC_ARITHMETIC
#undef WZC_COMPARISON
#undef WZC_ASSIGNMENT

}  // namespace wzc

#endif
