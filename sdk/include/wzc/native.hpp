// The machine of `wzc bindgen --native`: the library linked into the host, with NO isolation.

#ifndef WZC_NATIVE_HPP
#define WZC_NATIVE_HPP

#include <atomic>
#include <csetjmp>
#include <wzc/callback.hpp>

// One comparison under WZC_CHECK_LAYOUT. The macro `opaque` would hide that struct's layout.
#ifndef WZC_SAME_LAYOUT
#define WZC_SAME_LAYOUT(opaque, name, is_same) \
  static_assert(is_same, "wzc: the native " name " has another layout")
#endif

namespace wzc::detail {

struct native : state {
  using address = std::uint64_t;
  static constexpr bool calls_pointers_itself = true;

  static constexpr address stored(address pointer) noexcept { return pointer; }

  static wzc_status create(const wzc_options *, const void *, void **) noexcept { return WZC_OK; }

  // A result, if there is one, is stored through the last argument.
  template <class Result, class... Params, class... Arguments>
  static wzc_status call(state &owner, wzc_instance *, Result (*function)(Params...),
                         Arguments... arguments) noexcept {
    auto run = [&] { invoker<Result, Params...>::invoke(function, arguments...); };
    return of(owner).guard([](void *data) { (*static_cast<decltype(run) *>(data))(); }, &run);
  }

  static void *translate(state &, std::uint64_t address, std::size_t size) noexcept {
    return size > PTRDIFF_MAX ? nullptr : reinterpret_cast<void *>(address);
  }

  static std::uint64_t room(state &, std::uint64_t) noexcept { return UINT32_MAX; }

  static void raise(state &owner) noexcept { of(owner).status_ = WZC_TRAP_HOST; }
  static void clear_trap(state &owner) noexcept {
    if (!of(owner).innermost_) of(owner).status_ = WZC_OK;
  }

  // The library's globals and heap stay as they are.
  static wzc_status reset(state &owner) noexcept {
    clear_trap(owner);
    return of(owner).innermost_ ? WZC_ERROR_BUSY : WZC_OK;
  }

  template <class Result, class... Params>
  static result<address> add_callback(callable<Result, Params...> &function) noexcept {
    return take_slot(function, std::make_index_sequence<slot_count>());
  }

  static void remove_callback(closure &function) noexcept {
    slots_[function.registration.pointer] = nullptr;
  }

 private:
  // A C function pointer carries no data, so each live callback needs a function of its own.
  static constexpr std::size_t slot_count = 64;

  template <class Result, class... Params>
  struct invoker {
    static void invoke(Result (*function)(Params...), Params... params) { function(params...); }
    static void invoke(Result (*function)(Params...), Params... params, Result *result) {
      *result = function(params...);
    }
  };

  static native &of(state &owner) noexcept { return static_cast<native &>(owner); }

  [[gnu::noinline]] wzc_status guard(void (*run)(void *), void *data) noexcept {
    if (status_ != WZC_OK) return status_;
    std::jmp_buf here, *outer = innermost_;
    innermost_ = &here;
    if (!setjmp(here)) run(data);
    innermost_ = outer;
    return status_;
  }

  // Stops the library as a trap would, if a callback asked for that.
  void leave_if_raised() noexcept {
    if (status_ != WZC_OK && innermost_) std::longjmp(*innermost_, 1);
  }

  template <std::size_t Slot, class Result, class... Params>
  static Result entry(Params... params) {
    auto *function = static_cast<callable<Result, Params...> *>(slots_[Slot].load());
    if (!function) std::abort();
    native &owner = of(*function->owner);
    if constexpr (std::is_void_v<Result>) {
      function->call(params...);
      owner.leave_if_raised();
    } else {
      Result result = function->call(params...);
      owner.leave_if_raised();
      return result;
    }
  }

  template <class Result, class... Params, std::size_t... Slots>
  static result<address> take_slot(callable<Result, Params...> &function,
                                   std::index_sequence<Slots...>) noexcept {
    Result (*const entries[])(Params...) = {entry<Slots, Result, Params...>...};
    for (std::uint32_t slot = 0; slot < slot_count; slot++) {
      closure *none = nullptr;
      if (!slots_[slot].compare_exchange_strong(none, &function)) continue;
      function.registration.pointer = slot;
      return reinterpret_cast<address>(entries[slot]);
    }
    return failure{WZC_ERROR_LIMIT, "a native build has room for 64 callbacks at a time"};
  }

  static inline std::atomic<closure *> slots_[slot_count];
  std::jmp_buf *innermost_ = nullptr;
  wzc_status status_ = WZC_OK;
};

}  // namespace wzc::detail

#endif
