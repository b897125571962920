// What the wrappers of C++ functions are made of. It follows text that is preprocessed already.

extern "C" void __wzc_catch(void);

namespace __wzc {

template <class T> T &&any();

template <class T> struct is_template { static const bool value = false; };
template <class T> struct is_template<const T> : is_template<T> {};
template <class T> struct is_template<T *> : is_template<T> {};
template <class T> struct is_template<T &> : is_template<T> {};
template <class T> struct is_template<T &&> : is_template<T> {};
template <template <class...> class Template, class... Types>
struct is_template<Template<Types...> > { static const bool value = true; };

template <class... Types> struct has_template { static const bool value = false; };
template <class T, class... Others> struct has_template<T, Others...> {
  static const bool value = is_template<T>::value || has_template<Others...>::value;
};

// The host passes a class by its address. One that cannot be copied is moved.
template <class T, bool = __is_class(T) || __is_union(T)> struct in {
  typedef T type;
  typedef T &&passed;
};
template <class T, bool = __is_constructible(T, const T &)> struct in_class {
  typedef const T &type, &passed;
};
template <class T> struct in_class<T, false> {
  typedef T &type, &&passed;
};
template <class T> struct in<T, true> : in_class<T> {};

// It passes a number for a const reference to one, as callers mostly do.
template <class T, bool = __is_arithmetic(T) || __is_enum(T)> struct in_reference {
  typedef const T &type, &passed;
};
template <class T> struct in_reference<T, true> {
  typedef T type;
  typedef const T &passed;
};
template <class T> struct in<const T &, false> : in_reference<T> {};

// It gets a reference as a pointer, and a class as a new object.
template <class T, bool = __is_class(T) || __is_union(T)> struct out {
  typedef T type;
  template <class Call> static type of(Call call) { return call(); }
};
template <class T> struct out<T &, false> {
  typedef T *type;
  template <class Call> static type of(Call call) {
    T &result = call();
    return __builtin_addressof(result);
  }
};
template <class T> struct out<T &&, false> {
  typedef T *type;
  template <class Call> static type of(Call call) {
    T &&result = call();
    return __builtin_addressof(result);
  }
};
template <class T> struct out<T, true> {
  typedef T *__wzc_owned;
  typedef __wzc_owned type;
  template <class Call> static type of(Call call) { return new T(call()); }
};
template <class T> struct out<const T, true> : out<T> {};

}
