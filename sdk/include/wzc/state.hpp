// What the pointers, allocations and callbacks of one sandbox share, and all access to its memory.

#ifndef WZC_STATE_HPP
#define WZC_STATE_HPP

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <exception>
#include <list>
#include <memory>
#include <wzc/error.hpp>

namespace wzc::detail {

// The host's copy of a frozen field.
struct frozen_bytes {
  std::uint64_t address;
  std::size_t size;
  unsigned char bytes[8];
};

// Each machine derives from this.
struct state : std::enable_shared_from_this<state> {
  // Whether the guest has memory that `translate` does not reach, and that the machine copies.
  static constexpr bool has_private_memory = false;
  // Whether the library's function pointers are the host's own.
  static constexpr bool calls_pointers_itself = false;
  // With no `to`, this only checks the range.
  static result<> read_private(state &, std::uint64_t, void * /* to */, std::size_t) noexcept {
    return bad_pointer;
  }
  static result<> write_private(state &, std::uint64_t, const void *, std::size_t) noexcept {
    return bad_pointer;
  }

  state() = default;
  state(const state &) = delete;
  state &operator=(const state &) = delete;

  wzc_instance *instance = nullptr;
  std::uint64_t resets = 0;
  std::exception_ptr thrown;  // by a callback, and not yet rethrown
  std::uint64_t exception_note = 0;  // its address, in a guest that can throw
  std::list<frozen_bytes> frozen;

  // Calls visit(a frozen byte, its index in the range) for each frozen byte in the range.
  template <class Visit>
  void for_frozen(std::uint64_t address, std::size_t size, Visit visit) {
    for (frozen_bytes &field : frozen) {
      for (std::size_t i = 0; i < field.size; i++) {
        std::uint64_t index = field.address + i - address;
        if (index < size) visit(field.bytes[i], index);
      }
    }
  }
};

// Somewhere in a guest's memory. It has no owner if it came from a null or overflowed pointer.
struct place {
  state *owner;
  std::uint64_t address;
};

template <class Machine>
result<void *> translate(place at, std::size_t size) noexcept {
  if (void *bytes = at.owner ? Machine::translate(*at.owner, at.address, size) : nullptr) {
    return bytes;
  }
  return bad_pointer;
}

// Whether a copy of the range is worth making room for.
template <class Machine>
result<> check_range(place at, std::size_t size) noexcept {
  if (size == 0 || translate<Machine>(at, size)) return {};
  return at.owner ? Machine::read_private(*at.owner, at.address, nullptr, size) : bad_pointer;
}

template <class Machine>
result<> copy_out(place from, void *to, std::size_t size) noexcept {
  if (size == 0) return {};
  if (!from.owner) return bad_pointer;
  if (void *bytes = Machine::translate(*from.owner, from.address, size)) {
    std::memcpy(to, bytes, size);
  } else if (auto done = Machine::read_private(*from.owner, from.address, to, size); !done) {
    return done;
  }
  // Or the compiler might check one read of guest memory and use another.
  __asm__ volatile("" : : "r"(to) : "memory");
  bool has_changed = false;
  from.owner->for_frozen(from.address, size, [&](unsigned char frozen, std::size_t index) {
    has_changed |= frozen != static_cast<unsigned char *>(to)[index];
  });
  if (has_changed) return failure{WZC_ERROR_INVALID_ARGUMENT, "the guest changed a frozen field"};
  return {};
}

template <class Machine>
result<> copy_in(place to, const void *from, std::size_t size) noexcept {
  if (size == 0) return {};
  if (!to.owner) return bad_pointer;
  if (void *bytes = Machine::translate(*to.owner, to.address, size)) {
    std::memmove(bytes, from, size);
  } else if (auto done = Machine::write_private(*to.owner, to.address, from, size); !done) {
    return done;
  }
  to.owner->for_frozen(to.address, size, [&](unsigned char &frozen, std::size_t index) {
    frozen = static_cast<const unsigned char *>(from)[index];
  });
  return {};
}

// The bytes in `count` elements, or a size that no memory has.
inline std::size_t size_of_array(std::size_t count, std::size_t element) noexcept {
  std::size_t size;
  return __builtin_mul_overflow(count, element, &size) ? SIZE_MAX : size;
}

}  // namespace wzc::detail

#endif
