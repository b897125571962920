// Functions, methods and objects of C++, which the host reaches through wrappers in the guest.

#ifndef WZC_CLASSES_HPP
#define WZC_CLASSES_HPP

#include <wzc/call.hpp>
#include <wzc/owned.hpp>

namespace wzc::detail {

template <class Library, class T>
T *stand_in_for_handle(const ptr<Library, T> &);
template <class Library, class Signature, std::uint32_t Adapter>
fn<Library, Signature, Adapter> stand_in_for_handle(const fn<Library, Signature, Adapter> &);

// Its type is what an argument would have in the library, so that C++ can choose an overload.
template <class T>
auto stand_in() {
  if constexpr (is_ref<T>) {
    if constexpr (T::wzc_kind == kind::record || T::wzc_kind == kind::array) {
      return stand_in<decltype(std::declval<T>().address())>();
    } else {
      return stand_in<decltype(std::declval<T>().read())>();
    }
  } else if constexpr (is_tainted<T>) {
    return stand_in<decltype(std::declval<T>().unchecked())>();
  } else if constexpr (is_handle<T>) {
    return decltype(stand_in_for_handle(std::declval<T>())){};
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    return std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{};
  } else {
    return std::decay_t<const T>{};
  }
}

// One overload. `Export` is the plain header's function for its wrapper.
template <auto Export, class Signature>
struct wrapped;

template <auto Export, class Result, class... Params>
struct wrapped<Export, Result(Params...)> {
  template <class Library>
  static result<received<Result>> call(state *owner, in<Params>... params) noexcept {
    using machine = machine_of<Library>;
    if (!owner) return bad_pointer;
    auto outcome = try_call<machine, Result>(*owner, owner->instance, Export, params...);
    std::uint32_t is_caught = 0;
    if (outcome && owner->exception_note) {
      (void)copy_out<machine>({owner, owner->exception_note}, &is_caught, sizeof is_caught);
    }
    if (is_caught) {
      return failure{WZC_TRAP_UNCAUGHT_EXCEPTION, exception_of<machine>(*owner)};
    }
    return outcome;
  }
};

// Without a wrapper for its destructor, an object is a struct of C, and the guest's `free` ends it.
template <class Library, class T, class Delete = typename layout_of<Library, T>::wzc_delete>
constexpr typename owned<Library, T>::wzc_deleter *deleter_of(int) noexcept {
  return [](state &owner, ptr<Library, T> object) {
    (void)Delete::template call<Library>(&owner, object);
  };
}
template <class Library, class T>
constexpr typename owned<Library, T>::wzc_deleter *deleter_of(long) noexcept {
  return nullptr;
}

// One that returns a new object: a constructor, or a function whose result is a class.
template <auto Export, class Signature>
struct creating;

template <auto Export, class Library, class T, class... Params>
struct creating<Export, ptr<Library, T>(Params...)> {
  template <class>
  static result<owned<Library, T>> call(state *owner, in<Params>... params) noexcept {
    using plain = wrapped<Export, ptr<Library, T>(Params...)>;
    auto object = plain::template call<Library>(owner, params...);
    if (!object) return object.wzc_cause();
    auto *deleter = deleter_of<Library, T>(0);
    return owned<Library, T>(owner->shared_from_this(), object.value(), 1, deleter);
  }
};

}  // namespace wzc::detail

// The rest is for generated code. `choose` names the declarations of a set of overloads.

#define WZC_CHOSEN(choose, types) decltype(choose(::wzc::detail::stand_in<types>()...))

#define WZC_BASE(base, offset) \
  static constexpr uint32_t wzc_offset(::wzc::detail::type_tag<base>) { return offset; }

#define WZC_CONSTRUCTORS(choose) \
  template <class... wzc_types>  \
  static auto wzc_new(wzc_types... wzc_all) -> decltype(choose(wzc_all...));

#define WZC_METHOD_OF(qualifier, self, name, try_name, choose)                                    \
  template <class... wzc_types, class wzc_self = qualifier self>                                  \
  auto try_name(const wzc_types &...wzc_all) qualifier {                                          \
    using wzc_chosen = decltype(choose(static_cast<wzc_self *>(nullptr),                          \
                                       ::wzc::detail::stand_in<wzc_types>()...));                 \
    auto wzc_this = ::wzc::detail::point_to<::wzc::ptr<wzc_library, wzc_self>>(wzc_place);        \
    return wzc_chosen::template call<wzc_library>(wzc_place.owner, wzc_this, wzc_all...);         \
  }                                                                                               \
  template <class... wzc_types>                                                                   \
  auto name(const wzc_types &...wzc_all) qualifier {                                              \
    return ::wzc::detail::value_of(wzc_place.owner, try_name(wzc_all...));                        \
  }

#define WZC_METHOD(self, name, try_name, choose) \
  WZC_METHOD_OF(, self, name, try_name, choose)  \
  WZC_METHOD_OF(const, self, name, try_name, choose)

// A name in a namespace or a class, for a member of the sandbox.
#define WZC_SCOPED(keyword, name, member)                             \
  template <class wzc_box, class... wzc_types>                        \
  keyword auto name(wzc_box &wzc_in, const wzc_types &...wzc_all) {   \
    return wzc_in.member(wzc_all...);                                 \
  }

#endif
