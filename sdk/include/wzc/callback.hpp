// Host functions that the guest may call. Their state stays in the host.

#ifndef WZC_CALLBACK_HPP
#define WZC_CALLBACK_HPP

#include <memory>
#include <wzc/convert.hpp>

namespace wzc {
namespace detail {

// The bits of a callback's pointer from this one up say which adapter it needs.
inline constexpr unsigned adapter_shift = 24;

// A registered function. The guest may be inside it when it is removed, so it deletes itself.
class closure {
 public:
  explicit closure(std::shared_ptr<state> owner) noexcept : owner(std::move(owner)) {}
  closure(const closure &) = delete;
  virtual ~closure() = default;

  void retain() noexcept { users_++; }
  void release() noexcept {
    if (--users_ == 0) delete this;
  }

  const std::shared_ptr<state> owner;
  wzc_callback registration{};

 private:
  std::size_t users_ = 1;
};

template <class Result, class... Params>
class callable : public closure {
 public:
  using closure::closure;
  virtual Result call(Params...) noexcept = 0;
};

template <class Machine, class Function, class Signature>
class typed_closure;

template <class Machine, class Function, class Result, class... Params>
class typed_closure<Machine, Function, Result(Params...)> final
    : public callable<carried<Result>, carried<Params>...> {
 public:
  typed_closure(std::shared_ptr<state> owner, Function function)
      : callable<carried<Result>, carried<Params>...>(std::move(owner)),
        function_(std::move(function)) {}

  carried<Result> call(carried<Params>... params) noexcept override {
    struct user {
      closure *used;
      ~user() { used->release(); }
    } user{this};
    this->retain();
#ifdef __cpp_exceptions
    try {
      return run(params...);
    } catch (...) {
      this->owner->thrown = std::current_exception();
      Machine::raise(*this->owner);
      return carried<Result>();
    }
#else
    return run(params...);
#endif
  }

 private:
  carried<Result> run(carried<Params>... params) {
    state *owner = this->owner.get();
    if constexpr (!std::is_invocable_v<Function &, received<Params>...>) {
      static_assert(never<Function>,
                    "wzc: a callback takes tainted numbers and guest pointers: declare them auto");
      std::abort();
    } else if constexpr (std::is_void_v<Result>) {
      (void)owner;
      function_(codec<Params>::decode(owner, params)...);
    } else if constexpr (std::is_void_v<std::invoke_result_t<Function &, received<Params>...>>) {
      static_assert(never<Function>, "wzc: this callback must return a value to the guest");
      std::abort();
    } else {
      static_assert(!is_owned<std::invoke_result_t<Function &, received<Params>...>>,
                    "wzc: this would be freed at once: keep it in a variable, or .release() it");
      in<Result> result(function_(codec<Params>::decode(owner, params)...));
      if (!result.wzc_fits(owner)) fail(misfit(result));
      return result.wzc_carried();
    }
  }

  Function function_;
};

}  // namespace detail

// A function pointer that leads to the host for as long as this lives. After that, and after a
// reset, the guest traps if it calls it.
template <class Pointer>
class [[nodiscard]] callback : public Pointer {
  using machine = detail::machine_of<typename Pointer::wzc_library>;

 public:
  callback() = default;
  callback(detail::closure *closure, typename Pointer::wzc_address address) noexcept
      : Pointer(closure->owner.get(), address), closure_(closure) {}
  callback(callback &&other) noexcept { *this = std::move(other); }

  callback &operator=(callback &&other) noexcept {
    if (this != &other) {
      remove();
      closure_ = std::exchange(other.closure_, nullptr);
      Pointer::operator=(std::exchange<Pointer>(other, nullptr));
    }
    return *this;
  }

  ~callback() { remove(); }

 private:
  void remove() noexcept {
    if (!closure_) return;
    machine::remove_callback(*closure_);
    closure_->release();
  }

  detail::closure *closure_ = nullptr;
};

}  // namespace wzc

#endif
