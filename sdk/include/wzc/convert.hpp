// How values cross the boundary, and what may not.

#ifndef WZC_CONVERT_HPP
#define WZC_CONVERT_HPP

#include <wzc/pointer.hpp>

namespace wzc {

template <class Library, class T>
class owned;
template <class Pointer>
class callback;

// What the host gets when the guest gives it a T.
template <class T>
using received = std::conditional_t<detail::is_number<T>, tainted<T>, T>;

namespace detail {

// `stored` stands for a T in guest memory, and `carried` in a call. Every value of them is safe.
template <class T, kind = kind_of<T>>
struct codec {
  static_assert(never<T>,
                "wzc: only numbers and pointers can be copied: use -> or [] to reach them");
};

template <class T>
struct codec<T, kind::nothing> {
  using carried = void;
};

template <class T>
struct codec<T, kind::number> {
  using stored = std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>;
  using carried =
      std::conditional_t<std::is_floating_point_v<T>, T,
                         std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>>;

  template <class Bits>
  static tainted<T> decode(state *, Bits bits) noexcept {
    return static_cast<T>(static_cast<stored>(bits));
  }
  static stored encode(tainted<T> value) noexcept { return value.unchecked(); }
  static bool fits(const state *, tainted<T>) noexcept { return true; }
};

template <class T>
struct codec<T, kind::pointer> {
  using machine = machine_of<typename T::wzc_library>;
  using address = typename T::wzc_address;
  using stored = decltype(machine::stored(0));
  using carried = std::make_signed_t<address>;

  template <class Bits>
  static T decode(state *owner, Bits bits) noexcept {
    return T(owner, static_cast<address>(bits));
  }
  static stored encode(const T &pointer) noexcept {
    return machine::stored(pointer.address().unchecked());
  }
  // Cutting off the upper bits would make a wild pointer look like a good one, or like null.
  static bool is_address(stored bits) noexcept {
    auto low = static_cast<address>(bits);
    return bits == low || bits == machine::stored(low);
  }
  static bool fits(const state *owner, const T &pointer) noexcept {
    return pointer.wzc_owner() == owner || !pointer.wzc_owner() || pointer.is_null();
  }
};

template <class T>
using carried = typename codec<T>::carried;

template <class T>
inline constexpr bool is_fn = false;
template <class Library, class Signature, std::uint32_t Adapter>
inline constexpr bool is_fn<fn<Library, Signature, Adapter>> = true;

template <class T>
inline constexpr bool is_owned = false;
template <class Library, class T>
inline constexpr bool is_owned<owned<Library, T>> = true;
template <class Pointer>
inline constexpr bool is_owned<callback<Pointer>> = true;

// Whether an integer is from `low` to `high`. The largest values of an unsigned type count as
// negative, so that SIZE_MAX is the same sentinel as -1.
template <class From>
constexpr bool is_between(From number, wide low, wide high) noexcept {
  auto value = static_cast<wide>(number);
  if constexpr (sizeof(From) < sizeof(wide)) {
    constexpr wide half = wide{1} << (8 * sizeof(From) - 1);
    if (value > high && value >= half) value -= 2 * half;
  }
  return low <= value && value <= high;
}

// Whether a number keeps its meaning as a T. A byte may have either sign.
template <class T, class From>
constexpr bool holds([[maybe_unused]] From number) noexcept {
  if constexpr (std::is_same_v<T, bool> || sizeof(From) <= sizeof(T)) {
    return true;
  } else if constexpr (std::is_floating_point_v<T>) {
    if constexpr (std::is_floating_point_v<From>) {
      return __builtin_isinf(number) || !__builtin_isinf(static_cast<T>(number));
    }
    return true;
  } else {
    constexpr wide half = wide{1} << (8 * sizeof(T) - 1);
    constexpr bool is_signed = sizeof(T) > 1 && static_cast<wide>(static_cast<T>(-1)) < 0;
    return is_between(number, -half, is_signed ? half - 1 : 2 * half - 1);
  }
}

// Converts what the host passes, or says why it cannot go in.
template <class T, class From>
received<T> admit(const From &from, [[maybe_unused]] bool &is_cut) {
  constexpr bool is_host_pointer =
      std::is_pointer_v<From> || std::is_array_v<From> || std::is_function_v<From>;
  if constexpr (is_ref<From>) {
    // A struct is passed by its address, also where C takes it by value or C++ by reference.
    if constexpr (From::wzc_kind == kind::record || From::wzc_kind == kind::array) {
      return admit<T>(from.address(), is_cut);
    } else {
      return admit<T>(from.read(), is_cut);
    }
  } else if constexpr (kind_of<T> == kind::number) {
    if constexpr (always_converts<decltype(raw(from)), T>) {
      is_cut = !holds<T>(raw(from));
      return static_cast<T>(raw(from));
    } else {
      static_assert(never<T>, "wzc: this takes a number, and no pointer or float converts to it");
    }
  } else if constexpr (std::is_null_pointer_v<From>) {
    return nullptr;
  } else if constexpr (is_handle<From>) {
    if constexpr (!std::is_same_v<typename From::wzc_library, typename T::wzc_library>) {
      static_assert(never<T>, "wzc: this pointer belongs to another library: copy the data across");
    } else if constexpr (!std::is_convertible_v<const From &, T>) {
      static_assert(never<T>, "wzc: this guest pointer has another type: use .cast<T>() on data");
    } else {
      return from;
    }
  } else if constexpr (!is_fn<T>) {
    static_assert(
        !is_host_pointer,
        "wzc: a host pointer cannot enter the sandbox: use sandbox.copy() or .alloc<T>()");
    static_assert(is_host_pointer, "wzc: this takes a guest pointer, or nullptr");
  } else {
    static_assert(never<T>,
                  "wzc: a host function cannot enter the sandbox: use sandbox.callback()");
  }
  return {};
}

}  // namespace detail

// A parameter of type T: a plain or tainted number, a guest pointer, or a place that holds one.
template <class T>
class in {
 public:
  template <class From>
  in(const From &from) : value_(detail::admit<T>(from, is_cut_)) {}

  bool wzc_is_cut() const noexcept { return is_cut_; }
  bool wzc_fits(const detail::state *owner) const noexcept {
    return !is_cut_ && detail::codec<T>::fits(owner, value_);
  }
  auto wzc_stored() const noexcept { return detail::codec<T>::encode(value_); }
  auto wzc_carried() const noexcept { return static_cast<detail::carried<T>>(wzc_stored()); }

 private:
  bool is_cut_ = false;
  received<T> value_;
};

namespace detail {

// Why one of these does not fit.
template <class... Types>
failure misfit(const in<Types> &...values) noexcept {
  return (values.wzc_is_cut() || ...) ? wide_number : foreign_pointer;
}

}  // namespace detail

}  // namespace wzc

#endif
