// A call of an export, and what its failure means.

#ifndef WZC_CALL_HPP
#define WZC_CALL_HPP

#include <wzc/convert.hpp>

namespace wzc::detail {

// What a C++ guest keeps about the last exception that it threw.
struct exception_note {
  std::uint32_t is_caught;  // by the wrapper that has just returned
  char text[508];
};

// The message for that exception, or null. It lasts until the thread's next one.
template <class Machine>
[[gnu::cold, gnu::noinline]] const char *exception_of(state &owner) noexcept {
  constexpr char start[] = "uncaught exception: ";
  static thread_local char message[sizeof start + sizeof exception_note::text];
  // The guest chooses where it is, so clearing it must not count as the host's write to a frozen field.
  auto bytes = translate<Machine>({&owner, owner.exception_note}, sizeof(exception_note));
  if (!bytes) return nullptr;
  exception_note note;
  std::memcpy(&note, bytes.value(), sizeof note);
  std::memset(bytes.value(), 0, sizeof note);
  if (!note.text[0]) return nullptr;
  char *end = std::copy(start, start + sizeof start - 1, message);
  for (std::size_t i = 0; i < sizeof note.text && note.text[i]; i++) {
    auto byte = static_cast<unsigned char>(note.text[i]);
    *end++ = byte < ' ' || byte == 0x7f ? ' ' : note.text[i];
  }
  *end = 0;
  return message;
}

// The compiler must see that the status stays as it is, or every call builds its result in memory.
template <class Machine>
[[gnu::always_inline]] inline failure explain(state &owner, wzc_status status) noexcept {
  bool has_note = status == WZC_TRAP_UNCAUGHT_EXCEPTION && owner.exception_note != 0;
  return {status, has_note ? exception_of<Machine>(owner) : nullptr};
}

template <class Machine, class Result, class Function, class... Params>
[[gnu::always_inline]] inline result<received<Result>> try_call(state &owner,
                                                                wzc_instance *instance,
                                                                Function *function,
                                                                in<Params>... params) noexcept {
  if (!(params.wzc_fits(&owner) && ...)) return misfit(params...);
  if constexpr (std::is_void_v<Result>) {
    wzc_status status = Machine::call(owner, instance, function, params.wzc_carried()...);
    if (__builtin_expect(status != WZC_OK, 0)) return explain<Machine>(owner, status);
    return {};
  } else {
    carried<Result> value{};
    wzc_status status = Machine::call(owner, instance, function, params.wzc_carried()..., &value);
    if (__builtin_expect(status != WZC_OK, 0)) return explain<Machine>(owner, status);
    return codec<Result>::decode(&owner, value);
  }
}

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_call(state *owner, failure cause) {
  if (cause.status == WZC_TRAP_HOST && owner && owner->thrown) {
    std::rethrow_exception(std::exchange(owner->thrown, nullptr));
  }
  fail(cause);
}

// The value of a call, or else what a callback threw in it, or else its failure. gcc would
// copy a result that is passed by value through memory, which takes five times as long as the call.
template <class T>
[[gnu::always_inline]] inline T value_of(state *owner, result<T> &&outcome) {
  if (__builtin_expect(!outcome.ok(), 0)) fail_call(owner, outcome.wzc_cause());
  return std::move(outcome).value();
}

}  // namespace wzc::detail

#endif
