// The base of each library's sandbox class.

#ifndef WZC_SANDBOX_HPP
#define WZC_SANDBOX_HPP

#include <string_view>
#include <wzc/callback.hpp>
#include <wzc/classes.hpp>
#include <wzc/file.hpp>
#include <wzc/variadic.hpp>

namespace wzc {

// One instance of a library. One thread at a time may use it, and all that came from it.
template <class Library>
class basic_sandbox {
  using machine = detail::machine_of<Library>;

 public:
  basic_sandbox(basic_sandbox &&) = default;
  basic_sandbox &operator=(basic_sandbox &&) = default;

  // For the functions of wzc.h, such as wzc_deadline_set. It is null in a native build.
  wzc_instance *instance() const noexcept { return instance_; }

  // `count` elements, filled with zeros.
  template <class T>
  result<owned<Library, T>> try_alloc(std::size_t count = 1) {
    using address = typename machine::address;
    static_assert(!std::is_null_pointer_v<decltype(Library::wzc_malloc)>,
                  "wzc: the library does not export malloc and free: see bindgen --allocator");
    constexpr detail::failure full{WZC_ERROR_OUT_OF_MEMORY, "the guest's malloc failed"};
    std::size_t size = detail::size_of_array(count, detail::size_of<Library, T>());
    if (size >= std::numeric_limits<address>::max()) return full;
    auto start = wzc_try_call<ptr<Library, T>>(Library::wzc_malloc, in<address>(size ? size : 1));
    if (!start) return start.wzc_cause();
    if (start.value().is_null()) return full;
    owned<Library, T> memory(state_, start.value(), count);
    auto bytes = detail::translate<machine>(memory.wzc_place(), size);
    if (!bytes) return bytes.wzc_cause();
    std::memset(bytes.value(), 0, size);
    return memory;
  }

  // A copy of `count` of the host's numbers, as an array of T.
  template <class T = void, class Host,
            class Guest = std::conditional_t<std::is_void_v<T>, Host, T>>
  result<owned<Library, Guest>> try_copy(const Host *from, std::size_t count) {
    auto memory = try_alloc<Guest>(count);
    if (!memory) return memory;
    if (auto done = memory.value().try_write_array(from, count); !done) return done.wzc_cause();
    return memory;
  }

  // A copy of `text`, with a NUL after it.
  template <class T = char>
  result<owned<Library, T>> try_copy(std::string_view text) {
    auto memory = try_alloc<T>(text.size() + 1);
    if (!memory) return memory;
    auto done = memory.value().try_write_array(text.data(), text.size());
    if (!done) return done.wzc_cause();
    return memory;
  }

  // Lets the guest call `function`, through a function pointer of type `Pointer`.
  template <class Pointer, class Function>
  result<wzc::callback<Pointer>> try_callback(Function function) {
    static_assert(std::is_same_v<typename Pointer::wzc_library, Library>,
                  "wzc: this callback type belongs to another library");
    using closure = detail::typed_closure<machine, Function, typename Pointer::wzc_signature>;
    auto added = std::make_unique<closure>(state_, std::move(function));
    auto address = machine::add_callback(*added);
    if (!address) return address.wzc_cause();
    auto pointer = address.value() | Pointer::wzc_adapter << detail::adapter_shift;
    return wzc::callback<Pointer>(added.release(), pointer);
  }

  // Calls a function pointer of the guest's, or the one in a place.
  template <class Pointer, class... Arguments>
  auto try_call(const Pointer &function, const Arguments &...arguments) {
    if constexpr (detail::is_ref<Pointer>) {
      auto loaded = function.try_read();
      using outcome = decltype(wzc_call_pointer(loaded.value(), arguments...));
      return loaded ? wzc_call_pointer(loaded.value(), arguments...) : outcome(loaded.wzc_cause());
    } else {
      return wzc_call_pointer(function, arguments...);
    }
  }

  // A new object of the class T, made by the constructor that takes these arguments.
  template <class T, class... Arguments>
  result<owned<Library, T>> try_make(const Arguments &...arguments) {
    using layout = detail::layout_of<Library, T>;
    return wzc_try_wrapped<decltype(layout::wzc_new(detail::stand_in<Arguments>()...))>(
        arguments...);
  }

  // Deletes an object that the library has made and left to its user.
  template <class T>
  result<> try_destroy(const ptr<Library, T> &object) {
    return wzc_try_wrapped<typename detail::layout_of<Library, T>::wzc_delete>(object);
  }
  template <class T>
  void try_destroy(const owned<Library, T> &) {
    static_assert(detail::never<T>, "wzc: this deletes itself when it ends");
  }

  // These arguments in guest memory, for a parameter that is `...` or a va_list.
  template <class... Arguments>
  result<owned<Library, packed>> try_pack(const Arguments &...arguments) {
    detail::packer<Library, sizeof...(Arguments)> packer(*state_);
    (packer.add(arguments), ...);
    if (packer.problem.status != WZC_OK) return packer.problem;
    auto memory = try_alloc<unsigned char>(sizeof packer.bytes);
    if (!memory) return memory.wzc_cause();
    packer.place_at(memory.value().address().unchecked());
    auto done = memory.value().try_write_array(packer.bytes, sizeof packer.bytes);
    if (!done) return done.wzc_cause();
    return owned<Library, packed>(state_, memory.value().release().template cast<packed>(), 1);
  }

  // Reads what a callback gets for `...` or a va_list.
  wzc::arguments<Library> arguments(const ptr<Library, const void> &list) const noexcept {
    return wzc::arguments<Library>(list.wzc_place());
  }

  // The text that printf makes of those, cut after `limit` characters.
  template <class Self = Library>
  result<tainted<std::string>> try_format(in<ptr<Library, const char>> format,
                                          in<ptr<Library, const void>> list, std::size_t limit) {
    constexpr auto function = Self::wzc_helpers::wzc_format;
    static_assert(!std::is_null_pointer_v<decltype(function)>,
                  "wzc: no header of --export-header has a callback with `...` or a va_list");
    using text = in<ptr<Library, char>>;
    auto length = wzc_try_call<int>(function, text(nullptr), in<unsigned>(0), format, list);
    if (!length) return length.wzc_cause();
    if (length.value().unchecked() < 0) {
      return detail::failure{WZC_ERROR_INVALID_ARGUMENT, "the guest's format is invalid"};
    }
    std::size_t size = std::min(static_cast<std::size_t>(length.value().unchecked()), limit);
    auto buffer = try_alloc<char>(size + 1);
    if (!buffer) return buffer.wzc_cause();
    length = wzc_try_call<int>(function, text(buffer.value()), in<unsigned>(size + 1), format, list);
    if (!length) return length.wzc_cause();
    return buffer.value().try_read_string(size);
  }

  // A FILE * over a descriptor, which stays the host's. `mode` is "r", "w" or "r+", maybe with a "b".
  template <class Self = Library>
  result<file<Self>> try_file_over(int descriptor, std::string_view mode) {
    int access = mode == "r" || mode == "rb" ? detail::reads : 0;
    if (mode == "w" || mode == "wb") access = detail::writes;
    if (mode == "r+" || mode == "rb+" || mode == "r+b") access = detail::reads | detail::writes;
    if (!access) return detail::failure{WZC_ERROR_INVALID_ARGUMENT, "a mode is r, w or r+"};
    return file<Self>::wzc_open(*this, state_, access, detail::descriptor_stream{descriptor});
  }

  // A FILE * that reads from `size_t read(char *buffer, size_t size)`, until that returns 0.
  template <class Function>
  auto try_file_from(Function read) {
    using stream = detail::reading_stream<Function>;
    return file<Library>::wzc_open(*this, state_, detail::reads, stream{std::move(read)});
  }

  // A FILE * that writes to `void write(std::string_view bytes)`.
  template <class Function>
  auto try_file_to(Function write) {
    using stream = detail::writing_stream<Function>;
    return file<Library>::wzc_open(*this, state_, detail::writes, stream{std::move(write)});
  }

  // Back to the state after its creation, with no allocations and no callbacks.
  result<> try_reset() noexcept {
    if (wzc_status status = machine::reset(*state_)) return detail::failure{status};
    state_->resets++;
    state_->thrown = nullptr;
    return {};
  }

  template <class T>
  owned<Library, T> alloc(std::size_t count = 1) {
    return wzc_value(try_alloc<T>(count));
  }

  template <class T = void, class Host>
  auto copy(const Host *from, std::size_t count) {
    return wzc_value(try_copy<T>(from, count));
  }

  template <class T = char>
  owned<Library, T> copy(std::string_view text) {
    return wzc_value(try_copy<T>(text));
  }

  template <class Pointer, class Function>
  wzc::callback<Pointer> callback(Function function) {
    return try_callback<Pointer>(std::move(function)).value();
  }

  template <class Pointer, class... Arguments>
  auto call(const Pointer &function, const Arguments &...arguments) {
    return wzc_value(try_call(function, arguments...));
  }

  template <class T, class... Arguments>
  owned<Library, T> make(const Arguments &...arguments) {
    return wzc_value(try_make<T>(arguments...));
  }

  template <class Pointer>
  void destroy(const Pointer &object) {
    wzc_value(try_destroy(object));
  }

  template <class... Arguments>
  owned<Library, packed> pack(const Arguments &...arguments) {
    return wzc_value(try_pack(arguments...));
  }

  template <class Self = Library>
  tainted<std::string> format(in<ptr<Library, const char>> format,
                              in<ptr<Library, const void>> list, std::size_t limit) {
    return wzc_value(try_format<Self>(format, list, limit));
  }

  template <class Self = Library>
  file<Self> file_over(int descriptor, std::string_view mode) {
    return wzc_value(try_file_over<Self>(descriptor, mode));
  }

  template <class Function>
  auto file_from(Function read) {
    return wzc_value(try_file_from(std::move(read)));
  }

  template <class Function>
  auto file_to(Function write) {
    return wzc_value(try_file_to(std::move(write)));
  }

  void reset() { try_reset().value(); }

  // Goes on with the state that a trap left.
  void clear_trap() noexcept {
    machine::clear_trap(*state_);
    state_->thrown = nullptr;
  }

  // In a callback: the guest traps with WZC_TRAP_HOST when it returns.
  void raise() noexcept { machine::raise(*state_); }

  // The pointer with this address, for functions that have only their plain types.
  template <class T>
  ptr<Library, T> pointer(in<typename machine::address> address) const noexcept {
    if (address.wzc_is_cut()) return detail::point_to<ptr<Library, T>>({nullptr, 0});
    return {state_.get(), address.wzc_stored()};
  }

 protected:
  using wzc_state = std::shared_ptr<detail::state>;

  explicit basic_sandbox(result<wzc_state> state)
      : instance_(state.value()->instance), state_(std::move(state).value()) {}

  // `create` is the plain header's constructor.
  template <class Imports, class Plain>
  static result<wzc_state> wzc_create(wzc_status (*create)(const wzc_options *, const Imports *,
                                                           Plain **),
                                      const wzc_options *options, const Imports *imports) {
    wzc_state state = std::make_shared<machine>();
    Plain *plain = nullptr;
    wzc_status status = create(options, imports, &plain);
    if (status != WZC_OK) return detail::failure{status, wzc_last_error()};
    state->instance = reinterpret_cast<wzc_instance *>(plain);
    return state;
  }

  template <class Result, class Function, class... Params>
  [[gnu::always_inline]] result<received<Result>> wzc_try_call(Function *function,
                                                               in<Params>... params) noexcept {
    return detail::try_call<machine, Result>(*state_, instance_, function, params...);
  }

  template <class Result, class Function, class... Params>
  result<received<Result>> wzc_try_variadic(const result<owned<Library, packed>> &rest,
                                            Function *function, in<Params>... params) noexcept {
    if (!rest) return rest.wzc_cause();
    return wzc_try_call<Result>(function, params..., in<ptr<Library, packed>>(rest.value()));
  }

  // Calls a function that stores a struct through its first parameter.
  template <class T, class Function, class... Params>
  result<owned<Library, T>> wzc_try_returning(Function *function, in<Params>... params) {
    auto memory = try_alloc<T>();
    if (!memory) return memory;
    auto done = wzc_try_call<void>(function, in<ptr<Library, T>>(memory.value()), params...);
    if (!done) return done.wzc_cause();
    return memory;
  }

  template <class Wrapper, class... Arguments>
  auto wzc_try_wrapped(const Arguments &...arguments) {
    return Wrapper::template call<Library>(state_.get(), arguments...);
  }

  template <class T>
  result<ptr<Library, T>> wzc_address_in_global(const char *name, std::size_t length) noexcept {
    ::wzc_value address;
    wzc_status status = wzc_global_get(instance_, name, length, "i32", &address);
    if (status != WZC_OK) return detail::failure{status, wzc_last_error()};
    return pointer<T>(address.i32);
  }

  // Once it has trapped, the guest cannot be asked where that is.
  template <class Function>
  void wzc_find_exception_note(Function *function) noexcept {
    auto note = wzc_try_call<ptr<Library, void>>(function);
    if (note) state_->exception_note = note.value().address().unchecked();
  }

  template <class T>
  [[gnu::always_inline]] T wzc_value(result<T> &&outcome) {
    return detail::value_of(state_.get(), std::move(outcome));
  }

 private:
  template <class Result, class... Params, std::uint32_t Adapter, class... Arguments>
  result<received<Result>> wzc_call_pointer(const fn<Library, Result(Params...), Adapter> &function,
                                            const Arguments &...arguments) {
    using carried = detail::carried<Result>(detail::carried<Params>...);
    constexpr auto caller = Library::wzc_helpers::template wzc_caller<carried, Adapter>;
    if constexpr (sizeof...(Params) != sizeof...(Arguments)) {
      static_assert(detail::never<Result>, "wzc: this pointer takes another number of arguments");
      std::abort();
    } else if constexpr (machine::calls_pointers_itself) {
      if (function.is_null()) return detail::failure{WZC_TRAP_UNINITIALIZED_ELEMENT};
      auto *target = reinterpret_cast<carried *>(function.address().unchecked());
      return wzc_try_call<Result>(target, in<Params>(arguments)...);
    } else if constexpr (std::is_null_pointer_v<decltype(caller)>) {
      static_assert(detail::never<Result>,
                    "wzc: only a guest of `wzc cc` can call pointers, of the types in its headers");
      std::abort();
    } else {
      in<fn<Library, Result(Params...), Adapter>> target(function);
      return wzc_try_call<Result>(caller, target, in<Params>(arguments)...);
    }
  }

  wzc_instance *instance_;  // state_->instance, one load nearer
  wzc_state state_;
};

}  // namespace wzc

#endif
