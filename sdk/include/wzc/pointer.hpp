// The guest's pointers. They are never host pointers: each use is translated and bounds-checked.

#ifndef WZC_POINTER_HPP
#define WZC_POINTER_HPP

#include <limits>
#include <vector>
#include <wzc/state.hpp>
#include <wzc/tainted.hpp>

namespace wzc {

template <class Library, class T>
class ptr;

template <class Library, class T, std::uint32_t Offset = 0, unsigned Shift = 0, unsigned Width = 0>
class ref;

// Names an array in guest memory. A length of 0 is unknown.
template <class T, std::uint32_t Length>
struct array;

namespace detail {

template <class Library>
using machine_of = typename Library::wzc_machine;

// A pointer to data or to a function. It must not outlive its sandbox.
template <class Library>
class handle {
 public:
  using wzc_library = Library;
  using wzc_address = typename machine_of<Library>::address;

  // Unlike most facts about a guest value, this one is safe to branch on.
  bool is_null() const noexcept { return address_ == 0; }
  tainted<wzc_address> address() const noexcept { return address_; }

  template <class Host>
  operator Host *() const {
    static_assert(
        never<Host>,
        "wzc: a guest pointer is not a host pointer: use .read_array() or .read_string()");
    return nullptr;
  }

  explicit operator bool() const {
    static_assert(never<Library>, "wzc: test a guest pointer with .is_null()");
    return false;
  }

  state *wzc_owner() const noexcept { return owner_; }
  place wzc_place() const noexcept { return {is_null() ? nullptr : owner_, address_}; }

 protected:
  handle() = default;
  constexpr handle(state *owner, wzc_address address) noexcept : owner_(owner), address_(address) {}

 private:
  state *owner_ = nullptr;
  wzc_address address_ = 0;
};

template <class T, class = void>
inline constexpr bool is_handle = false;
template <class T>
inline constexpr bool is_handle<T, std::void_t<typename T::wzc_address>> = true;

template <class T>
inline constexpr bool is_ref = false;
template <class Library, class T, std::uint32_t Offset, unsigned Shift, unsigned Width>
inline constexpr bool is_ref<ref<Library, T, Offset, Shift, Width>> = true;

// The value in a place, or anything else as it is.
template <class T>
decltype(auto) loaded(const T &value) {
  if constexpr (is_ref<T>) {
    return value.read();
  } else {
    return (value);
  }
}

// Structs and arrays are incomplete in the host, so nothing here may look inside a T.
enum class kind { nothing, number, pointer, array, record };

template <class T>
struct describe {
  static constexpr kind what = is_number<T>        ? kind::number
                               : std::is_void_v<T> ? kind::nothing
                                                   : kind::record;
};
template <class T>
struct describe<const T> : describe<T> {};
template <class Library, class T>
struct describe<ptr<Library, T>> {
  static constexpr kind what = kind::pointer;
};
template <class T, std::uint32_t Length>
struct describe<array<T, Length>> {
  static constexpr kind what = kind::array;
  static constexpr std::uint32_t length = Length;
  using element = T;
};

template <class T>
inline constexpr kind kind_of = describe<T>::what;

template <class Library, class T>
using layout_of = typename Library::template wzc_layout<std::remove_const_t<T>>;

// 0 if it is unknown.
template <class Library, class T>
constexpr std::size_t guest_size() {
  if constexpr (kind_of<T> == kind::number) {
    return sizeof(T);
  } else if constexpr (kind_of<T> == kind::pointer) {
    return sizeof(machine_of<Library>::stored(0));
  } else if constexpr (kind_of<T> == kind::array) {
    return describe<T>::length * guest_size<Library, typename describe<T>::element>();
  } else {
    return layout_of<Library, T>::wzc_size;
  }
}

template <class Library, class T>
constexpr std::size_t size_of() {
  static_assert(guest_size<Library, T>() != 0,
                "wzc: this type is void or opaque, so it has no size: use .cast<T>()");
  return guest_size<Library, T>();
}

template <class T>
struct type_tag {};

// Where a class has a base, or UINT32_MAX if it is none of its bases.
template <class Library, class Derived, class Base>
constexpr auto base_offset(int)
    -> decltype(layout_of<Library, Derived>::wzc_offset(type_tag<std::remove_const_t<Base>>())) {
  return layout_of<Library, Derived>::wzc_offset(type_tag<std::remove_const_t<Base>>());
}
template <class, class, class>
constexpr std::uint32_t base_offset(long) {
  return UINT32_MAX;
}

// Whether the host's and the guest's arrays can be copied to each other as bytes.
template <class Host, class Guest>
constexpr bool has_same_bytes() {
  if constexpr (!std::is_arithmetic_v<Guest> || std::is_same_v<const Guest, const bool>) {
    return false;
  } else if constexpr (sizeof(Guest) == 1) {
    return std::is_integral_v<Host> && sizeof(Host) == 1 && !std::is_same_v<Host, bool>;
  } else {
    return std::is_same_v<const Host, const Guest>;
  }
}

// A pointer to a place, or if there is none, one that cannot be used or mistaken for null.
template <class Pointer>
Pointer point_to(place at) noexcept {
  constexpr auto last = std::numeric_limits<typename Pointer::wzc_address>::max();
  if (!at.owner || at.address > last) return Pointer(nullptr, last);
  return Pointer(at.owner, static_cast<typename Pointer::wzc_address>(at.address));
}

template <class Index>
wide index_value(const Index &index) {
  auto value = raw(loaded(index));
  static_assert(is_integer<decltype(value)>, "wzc: an index must be an integer");
  return static_cast<wide>(value);
}

inline place advance(place from, wide count, std::size_t size) noexcept {
  std::int64_t distance;
  bool overflows = count < INT64_MIN || count > INT64_MAX ||
                   __builtin_mul_overflow(static_cast<std::int64_t>(count), size, &distance) ||
                   __builtin_add_overflow(from.address, distance, &from.address);
  return overflows ? place{nullptr, 0} : from;
}

// What -> returns: the fields of a struct, for the rest of the expression.
template <class Library, class T>
class arrow {
  static_assert(kind_of<T> == kind::record, "wzc: -> needs a pointer to a struct: use *");
  static_assert(guest_size<Library, T>() != 0 || kind_of<T> != kind::record,
                "wzc: this struct is opaque: only the library may look inside");
  using fields = layout_of<Library, T>;

 public:
  explicit arrow(place at) noexcept : fields_{at} {}
  std::conditional_t<std::is_const_v<T>, const fields, fields> *operator->() noexcept {
    return &fields_;
  }

 private:
  fields fields_;
};

}  // namespace detail

// A T * of the library's.
template <class Library, class T>
class ptr : public detail::handle<Library> {
  using handle = detail::handle<Library>;
  using machine = detail::machine_of<Library>;
  using element = std::remove_const_t<T>;

 public:
  ptr() = default;
  ptr(std::nullptr_t) noexcept {}
  constexpr ptr(detail::state *owner, typename handle::wzc_address address) noexcept
      : handle(owner, address) {}

  // As in C++, a pointer may gain const, or become a pointer to void.
  template <class U, std::enable_if_t<(std::is_same_v<const U, const T> || std::is_void_v<T>) &&
                                          (std::is_const_v<T> || !std::is_const_v<U>),
                                      int> = 0>
  ptr(const ptr<Library, U> &other) noexcept : handle(other) {}

  // It may also become a pointer to a base class.
  template <class U, std::uint32_t Offset = detail::base_offset<Library, U, T>(0),
            std::enable_if_t<Offset != UINT32_MAX && (std::is_const_v<T> || !std::is_const_v<U>),
                             long> = 0>
  ptr(const ptr<Library, U> &other) noexcept : handle(other) {
    if (Offset != 0 && !other.is_null()) {
      *this = detail::point_to<ptr>(detail::advance(other.wzc_place(), Offset, 1));
    }
  }

  template <class U>
  ptr<Library, U> cast() const noexcept {
    return {this->wzc_owner(), this->address().unchecked()};
  }

  ref<Library, T> operator*() const noexcept { return ref<Library, T>(this->wzc_place()); }
  auto operator->() const noexcept { return detail::arrow<Library, T>(this->wzc_place()); }

  // An index or a distance may be tainted, since the result is checked when it is used.
  template <class Index>
  ref<Library, T> operator[](const Index &index) const {
    return *(*this + index);
  }

  ptr wzc_advance(detail::wide count) const noexcept {
    if (count == 0) return *this;
    return detail::point_to<ptr>(detail::advance(this->wzc_place(), count, wzc_stride()));
  }
  static constexpr std::size_t wzc_stride() { return detail::size_of<Library, T>(); }

  // A copy of `count` numbers.
  result<tainted<std::vector<element>>> try_read_array(std::size_t count) const {
    // Checks before it allocates.
    std::size_t size = detail::size_of_array(count, wzc_stride());
    if (auto fits = detail::check_range<machine>(this->wzc_place(), size); !fits) {
      return fits.wzc_cause();
    }
    std::vector<element> copy(count);
    if (auto done = try_unchecked_copy_to(copy.data(), count); !done) return done.wzc_cause();
    return tainted<std::vector<element>>(std::move(copy));
  }

  // A copy of a C string that has at most `limit` characters before its NUL.
  result<tainted<std::string>> try_read_string(std::size_t limit) const {
    static_assert(detail::has_same_bytes<char, T>(), "wzc: a string is of char: use .cast<char>()");
    if constexpr (machine::has_private_memory) {
      return try_read_string_in_pieces(limit);
    } else {
      if (auto first = try_range(1); !first) return first.wzc_cause();
      detail::place start = this->wzc_place();
      std::size_t room =
          std::min<std::uint64_t>(machine::room(*start.owner, start.address) - 1, limit);
      auto text = static_cast<const char *>(try_range(1).value());
      std::size_t length = strnlen(text, room + 1);
      if (length > room) return detail::long_string;
      std::string copy(length, '\0');
      if (auto done = try_unchecked_copy_to(copy.data(), length); !done) return done.wzc_cause();
      return tainted<std::string>(std::move(copy));
    }
  }

  // Copies numbers to the host without taint: for data in which any value is harmless.
  template <class Host>
  result<> try_unchecked_copy_to(Host *to, std::size_t count) const noexcept {
    static_assert(detail::has_same_bytes<Host, T>(),
                  "wzc: only arrays of the same number type can be copied: use .cast<T>()");
    return detail::copy_out<machine>(this->wzc_place(), to,
                                     detail::size_of_array(count, sizeof *to));
  }

  template <class Host>
  result<> try_write_array(const Host *from, std::size_t count) const noexcept {
    static_assert(!std::is_const_v<T>, "wzc: this points to const: use .cast<T>() to write anyway");
    static_assert(detail::has_same_bytes<Host, T>(),
                  "wzc: only arrays of the same number type can be copied: use .cast<T>()");
    std::size_t size = detail::size_of_array(count, sizeof *from);
    return detail::copy_in<machine>(this->wzc_place(), from, size);
  }

  // The guest's own bytes, with no copy and no taint. They may change in the next call, so never
  // check them and then use them.
  result<T *> try_unchecked_view(std::size_t count) const noexcept {
    static_assert(detail::has_same_bytes<char, T>(), "wzc: a view is of bytes: use .cast<char>()");
    auto range = try_range(count);
    if constexpr (machine::has_private_memory) {
      if (!range) range = try_private_view(count);
    }
    if (!range) return range.wzc_cause();
    return static_cast<T *>(range.value());
  }

  auto read_array(std::size_t count) const { return try_read_array(count).value(); }
  auto read_string(std::size_t limit) const { return try_read_string(limit).value(); }
  T *unchecked_view(std::size_t count) const { return try_unchecked_view(count).value(); }

  template <class Host>
  void unchecked_copy_to(Host *to, std::size_t count) const {
    try_unchecked_copy_to(to, count).value();
  }

  template <class Host>
  void write_array(const Host *from, std::size_t count) const {
    try_write_array(from, count).value();
  }

 private:
  // For memory whose end is unknown. No piece crosses into another page.
  result<tainted<std::string>> try_read_string_in_pieces(std::size_t limit) const {
    std::string copy;
    char piece[512];
    for (detail::place at = this->wzc_place();;) {
      std::size_t size = sizeof piece - at.address % sizeof piece;
      size = std::min(size - 1, limit - copy.size()) + 1;
      if (auto done = detail::copy_out<machine>(at, piece, size); !done) return done.wzc_cause();
      std::size_t length = strnlen(piece, size);
      copy.append(piece, length);
      if (length < size) return tainted<std::string>(std::move(copy));
      if (copy.size() > limit || copy.size() > UINT32_MAX) return detail::long_string;
      at = detail::advance(at, size, 1);
    }
  }

  // A copy serves as a view of what is only read.
  result<void *> try_private_view(std::size_t count) const noexcept {
    detail::place at = this->wzc_place();
    if (auto fits = detail::check_range<machine>(at, count); !fits) return fits.wzc_cause();
    if (!std::is_const_v<T>) {
      return detail::failure{WZC_ERROR_UNSUPPORTED,
                             "a view outside the guest's heap must be const: use .cast<const char>()"};
    }
    auto room = machine::room_for_view(*at.owner, count);
    if (!room) return room;
    if (auto done = detail::copy_out<machine>(at, room.value(), count); !done) return done.wzc_cause();
    return room;
  }

  result<void *> try_range(std::size_t count) const noexcept {
    static char nothing;
    if (count == 0) return static_cast<void *>(&nothing);
    std::size_t size = detail::size_of_array(count, wzc_stride());
    return detail::translate<machine>(this->wzc_place(), size);
  }
};

// A function pointer of the library's. `Adapter` is not 0 where an x86-64 guest needs code of its
// own between the host and the real prototype.
template <class Library, class Signature, std::uint32_t Adapter = 0>
class fn : public detail::handle<Library> {
 public:
  using wzc_signature = Signature;
  static constexpr std::uint32_t wzc_adapter = Adapter;

  fn() = default;
  fn(std::nullptr_t) noexcept {}
  constexpr fn(detail::state *owner, typename detail::handle<Library>::wzc_address address) noexcept
      : detail::handle<Library>(owner, address) {}

  // The same function, as another type of function pointer.
  template <class Pointer>
  Pointer cast() const noexcept {
    static_assert(std::is_same_v<typename Pointer::wzc_library, Library>,
                  "wzc: this pointer belongs to another library");
    return Pointer(this->wzc_owner(), this->address().unchecked());
  }
};

template <class Library, class Signature, std::uint32_t Adapter>
struct detail::describe<fn<Library, Signature, Adapter>> {
  static constexpr kind what = kind::pointer;
};

}  // namespace wzc

#endif
