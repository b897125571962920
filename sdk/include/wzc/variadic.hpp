// The arguments of `...` and of a va_list, on their way into a guest and out of it.
//
// <wzc/variadic.h> says how they lie in guest memory.

#ifndef WZC_VARIADIC_HPP
#define WZC_VARIADIC_HPP

#include <wzc/reference.hpp>

namespace wzc {

// What sandbox.pack() points to.
struct packed;

namespace detail {

template <class Library>
inline constexpr bool is_wasm = sizeof(machine_of<Library>::stored(0)) == 4;

// An x86-64 guest's va_list.
struct system_v_list {
  std::uint32_t integer_offset, float_offset;
  std::uint64_t stack, registers;

  static constexpr std::uint32_t integers_end = 48, floats_end = 176;
};

// Whether a pointer, as the only argument for `...`, points to the arguments. In Wasm any did that
// could, before the arguments themselves could be passed.
template <class Library, class T>
constexpr bool points_to_arguments(const ptr<Library, T> *) {
  if constexpr (std::is_same_v<T, packed>) {
    return true;
  } else if constexpr (!is_wasm<Library> || std::is_const_v<T>) {
    return false;
  } else if constexpr (kind_of<T> == kind::record) {
    return guest_size<Library, T>() != 0;
  } else {
    return true;
  }
}
template <class Library>
constexpr bool points_to_arguments(const void *) {
  return false;
}

template <class Library, class... Arguments>
inline constexpr bool is_packed = false;
template <class Library, class Only>
inline constexpr bool is_packed<Library, Only> =
    points_to_arguments<Library>(static_cast<const Only *>(nullptr));
template <class Library, class T>
inline constexpr bool is_packed<Library, in<T>> = is_packed<Library, T>;
template <class Library, class T, std::uint32_t Offset>
inline constexpr bool is_packed<Library, ref<Library, T, Offset>> =
    kind_of<T> == kind::pointer && is_packed<Library, T>;

template <class Library, class... Arguments>
using if_unpacked = std::enable_if_t<!is_packed<Library, Arguments...>, int>;

template <class Library, std::size_t Count>
class packer {
  static_assert(sizeof(typename machine_of<Library>::address) == 4,
                "wzc: only a Wasm or x86-64 guest takes variable arguments");
  static_assert(Count <= 32, "wzc: `...` takes at most 32 arguments");
  static constexpr std::size_t header = is_wasm<Library> ? 0 : 32;

 public:
  explicit packer(const state &owner) noexcept : owner_(owner) {}

  // With C's promotions.
  template <class T>
  void add(const T &value) {
    if constexpr (is_ref<T>) {
      auto loaded = value.try_read();
      loaded ? add(loaded.value()) : void(problem = loaded.wzc_cause());
    } else if constexpr (is_handle<T>) {
      static_assert(std::is_same_v<typename T::wzc_library, Library>,
                    "wzc: this pointer belongs to another library: copy the data across");
      if (!codec<ptr<Library, void>>::fits(&owner_, {value.wzc_owner(), value.address().unchecked()})) {
        problem = foreign_pointer;
      }
      append(machine_of<Library>::stored(value.address().unchecked()));
    } else if constexpr (std::is_null_pointer_v<T>) {
      append(machine_of<Library>::stored(0));
    } else {
      using number = decltype(raw(value));
      static_assert(is_number<number> && !std::is_same_v<number, long double>,
                    "wzc: `...` takes numbers and guest pointers: use sandbox.copy() for text");
      static_assert(
          !is_wasm<Library> || !(std::is_same_v<T, long> || std::is_same_v<T, unsigned long>),
          "wzc: say how wide this is in the guest: cast to long long, or to long_t or ulong_t");
      if constexpr (std::is_floating_point_v<number>) {
        floats_ |= std::uint32_t{1} << count_;
        append(static_cast<double>(raw(value)));
      } else if constexpr (is_integer<number>) {
        using promoted = std::conditional_t<sizeof(number) == 8, std::int64_t, std::int32_t>;
        append(static_cast<promoted>(raw(value)));
      }
    }
  }

  void place_at([[maybe_unused]] std::uint64_t address) noexcept {
    if constexpr (!is_wasm<Library>) {
      system_v_list list{list.integers_end, list.floats_end, address + header, 0};
      std::uint32_t counts[] = {count_, floats_};
      std::memcpy(bytes, &list, sizeof list);
      std::memcpy(bytes + sizeof list, counts, sizeof counts);
    }
  }

  failure problem{WZC_OK};
  unsigned char bytes[header + 8 * Count + 8] = {};

 private:
  template <class T>
  void append(T value) noexcept {
    std::size_t slot = is_wasm<Library> ? sizeof value : 8;
    end_ = (end_ + slot - 1) / slot * slot;
    std::memcpy(bytes + end_, &value, sizeof value);
    end_ += slot;
    count_++;
  }

  const state &owner_;
  std::size_t end_ = header;
  std::uint32_t count_ = 0, floats_ = 0;
};

}  // namespace detail

// Reads arguments one by one, as va_arg does. It leaves the guest's own list where it is.
template <class Library>
class arguments {
  using machine = detail::machine_of<Library>;

 public:
  explicit arguments(detail::place list) noexcept : owner_(list.owner) {
    if constexpr (detail::is_wasm<Library>) {
      list_.stack = list.address;
    } else if (!detail::copy_out<machine>(list, &list_, sizeof list_)) {
      owner_ = nullptr;
    }
  }

  // T is a number or a pointer, as it was passed.
  template <class T>
  result<received<T>> try_next() noexcept {
    static_assert(
        !detail::is_wasm<Library> || !(std::is_same_v<T, long> || std::is_same_v<T, unsigned long>),
        "wzc: say how wide this is in the guest: long long, or long_t or ulong_t");
    constexpr bool is_float = std::is_floating_point_v<T>;
    using promoted = std::conditional_t<detail::is_integer<T> && sizeof(T) < 4, int, T>;
    using passed = std::conditional_t<is_float, double, promoted>;
    auto value = ref<Library, passed>({owner_, advance(is_float, detail::size_of<Library, passed>())})
                     .try_read();
    if (!value) return value.wzc_cause();
    if constexpr (detail::is_number<T>) {
      return tainted<T>(static_cast<T>(value.value().unchecked()));
    } else {
      return value;
    }
  }

  template <class T>
  received<T> next() {
    return try_next<T>().value();
  }

 private:
  // Returns the next argument's address. The guest chose every number here, and they may wrap.
  std::uint64_t advance(bool is_float, std::uint64_t size) noexcept {
    if constexpr (!detail::is_wasm<Library>) {
      std::uint32_t &offset = is_float ? list_.float_offset : list_.integer_offset;
      if (offset < (is_float ? list_.floats_end : list_.integers_end)) {
        return list_.registers + std::exchange(offset, offset + (is_float ? 16 : 8));
      }
      size = 8;
    }
    std::uint64_t address = (list_.stack + size - 1) / size * size;
    list_.stack = address + size;
    return address;
  }

  detail::state *owner_;
  detail::system_v_list list_{};
};

}  // namespace wzc

#endif
