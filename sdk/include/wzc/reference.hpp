// Places in guest memory: what *pointer, pointer[index] and pointer->field give.

#ifndef WZC_REFERENCE_HPP
#define WZC_REFERENCE_HPP

#include <wzc/convert.hpp>

namespace wzc {

// While this lives, the bindings check each read of its field against a copy in the host, and fail
// if the guest has changed it. The host's own writes change both. It must not outlive its sandbox.
class [[nodiscard]] frozen {
 public:
  frozen(detail::state &owner, const detail::frozen_bytes &copy)
      : owner_(&owner), copy_(owner.frozen.insert(owner.frozen.end(), copy)) {}
  frozen(frozen &&other) noexcept
      : owner_(std::exchange(other.owner_, nullptr)), copy_(other.copy_) {}
  ~frozen() {
    if (owner_) owner_->frozen.erase(copy_);
  }

 private:
  detail::state *owner_;
  std::list<detail::frozen_bytes>::iterator copy_;
};

namespace detail {

template <class Self>
struct no_validation {
  explicit operator bool() const {
    static_assert(never<Self>, "wzc: test a guest pointer with .read().is_null()");
    return false;
  }
};

}  // namespace detail

// A T that lies Offset bytes into a struct. For a bit-field, Width is not 0. Nothing is read until
// it is used, and then each use reads it once.
template <class Library, class T, std::uint32_t Offset, unsigned Shift, unsigned Width>
class ref : public std::conditional_t<
                detail::is_number<T>,
                detail::validation<ref<Library, T, Offset, Shift, Width>, std::remove_const_t<T>>,
                detail::no_validation<ref<Library, T, Offset, Shift, Width>>> {
  using machine = detail::machine_of<Library>;
  using value_type = std::remove_const_t<T>;
  using codec = detail::codec<value_type>;
  static constexpr detail::kind kind = detail::kind_of<T>;

 public:
  using wzc_type = T;
  static constexpr detail::kind wzc_kind = kind;

  explicit ref(detail::place base) noexcept : base_(base) {}
  ref(const ref &other) : base_(other.base_) {
    static_assert(detail::never<T>, "wzc: this is a place in guest memory: copy it with .read()");
  }

  result<received<value_type>> try_read() const noexcept {
    std::conditional_t<Width == 0, typename codec::stored, std::uint64_t> bits{};
    detail::place at = where();
    if (auto done = detail::copy_out<machine>(at, &bits, size()); !done) return done.wzc_cause();
    if constexpr (Width != 0) {
      bits <<= 64 - Shift - Width;
      if constexpr (static_cast<detail::wide>(static_cast<value_type>(-1)) < 0) {
        return codec::decode(at.owner, static_cast<std::int64_t>(bits) >> (64 - Width));
      }
      bits >>= 64 - Width;
    } else if constexpr (kind == detail::kind::pointer) {
      if (!codec::is_address(bits)) return detail::wide_pointer;
    }
    return codec::decode(at.owner, bits);
  }

  template <class From>
  result<> try_write(From &&from) {
    static_assert(!std::is_const_v<T>,
                  "wzc: this is const: use .cast<T>() on the pointer to write");
    static_assert(!detail::is_owned<From>,
                  "wzc: this would be freed at once: keep it in a variable");
    in<value_type> value(from);
    detail::state *owner = where().owner;
    if (is_cut(value)) return detail::wide_number;
    if (kind == detail::kind::pointer && owner && !value.wzc_fits(owner)) {
      return detail::foreign_pointer;
    }
    if constexpr (Width != 0 && Width < 8 * sizeof(value_type)) {
      constexpr detail::wide half = detail::wide{1} << (Width - 1);
      if (!detail::is_between(value.wzc_stored(), -half, 2 * half - 1)) return detail::wide_number;
    }
    return store(value);
  }

  // For `+=` and its like, whose result wraps as in C. The operand has to fit, unless it is a mask.
  template <class Result, class Operand>
  void wzc_update(const Result &result, const Operand &operand, bool is_mask) {
    if constexpr (detail::is_integer<value_type>) {
      static_assert(!std::is_const_v<T>,
                    "wzc: this is const: use .cast<T>() on the pointer to write");
      if (!is_mask && is_cut(operand)) detail::fail(detail::wide_number);
      store(result).value();
    } else {
      *this = result;
    }
  }

  result<frozen> try_freeze() const {
    static_assert(sizeof(typename codec::stored) <= sizeof(detail::frozen_bytes::bytes));
    detail::place at = where();
    detail::frozen_bytes copy{at.address, size(), {}};
    if (auto done = detail::copy_out<machine>(at, copy.bytes, size()); !done)
      return done.wzc_cause();
    return frozen(*at.owner, copy);
  }

  auto read() const { return try_read().value(); }
  auto unchecked() const { return read().unchecked(); }
  // The text in this array, or that this points to.
  auto read_string(std::size_t limit) const { return operator->().read_string(limit); }
  frozen freeze() const { return try_freeze().value(); }

  void operator=(const ref &from) { try_write(from).value(); }
  template <class From>
  void operator=(From &&from) {
    try_write(std::forward<From>(from)).value();
  }
  template <class From>
  void operator=(From &&) const {
    static_assert(detail::never<From>,
                  "wzc: this is const: use .cast<T>() on the pointer to write");
  }

  // As & does in C. For an array, it points to the first element.
  auto address() const noexcept {
    static_assert(Width == 0, "wzc: a bit-field has no address");
    if constexpr (kind == detail::kind::array) {
      using element = typename detail::describe<T>::element;
      using target = std::conditional_t<std::is_const_v<T>, const element, element>;
      return detail::point_to<ptr<Library, target>>(where());
    } else {
      return detail::point_to<ptr<Library, T>>(where());
    }
  }

  // Reaches the fields of a struct that is here, or that the pointer here points to.
  auto operator->() const {
    if constexpr (kind == detail::kind::pointer) {
      return read();
    } else {
      return address();
    }
  }

  auto operator*() const { return (*this)[0]; }

  // An index past the end of an array gives a place that cannot be used.
  template <class Index>
  auto operator[](const Index &index) const {
    auto first = operator->();
    detail::wide position = detail::index_value(index);
    if constexpr (kind == detail::kind::array) {
      constexpr auto length = detail::describe<T>::length;
      if (position < 0 || (length != 0 && position >= length)) first = nullptr;
    }
    return *first.wzc_advance(position);
  }

 private:
  // Storing a number in a byte is how C takes its low bits.
  static bool is_cut(const in<value_type> &value) noexcept {
    return value.wzc_is_cut() && (sizeof(value_type) > 1 || Width != 0);
  }

  result<> store(const in<value_type> &value) noexcept {
    detail::place at = where();
    auto bits = value.wzc_stored();
    if constexpr (Width == 0) {
      return detail::copy_in<machine>(at, &bits, size());
    } else {
      std::uint64_t word = 0, mask = UINT64_MAX >> (64 - Width) << Shift;
      if (auto done = detail::copy_out<machine>(at, &word, size()); !done) return done;
      word = (word & ~mask) | (static_cast<std::uint64_t>(bits) << Shift & mask);
      return detail::copy_in<machine>(at, &word, size());
    }
  }

  static constexpr std::size_t size() {
    return Width == 0 ? detail::size_of<Library, T>() : (Shift + Width + 7) / 8;
  }

  detail::place where() const noexcept {
    // The fields of a struct overlay its place in a union, so this reads it as bytes.
    detail::place base;
    std::memcpy(&base, static_cast<const void *>(this), sizeof base);
    return detail::advance(base, Offset, 1);
  }

  detail::place base_;
};

}  // namespace wzc

#endif
