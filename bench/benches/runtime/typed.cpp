// The loops that typed.rs times. Each call's result is an argument of the next.

#include "check.h"
#include "typed_guest.typed.h"
#include "typed_guest.wzc.hpp"

namespace guest = wzc::guest::typed_guest;

static guest::sandbox *library;
static guest::ptr<int> two;

extern "C" void set_up() {
  library = new guest::sandbox;
  two = library->alloc<int>().release();
  *two = 2;
}

#define LOOP(name, type, statement)                                                 \
  extern "C" void name(uint64_t count) {                                            \
    [[maybe_unused]] guest::sandbox &lib = *library;                                \
    [[maybe_unused]] auto *plain = reinterpret_cast<typed_guest *>(lib.instance()); \
    [[maybe_unused]] guest::ptr<int> pointer = two;                                 \
    [[maybe_unused]] uint32_t address = two.address().unchecked();                  \
    type sum = 0;                                                                   \
    for (uint64_t left = count; left; left--) statement;                            \
    CHECK_EQUAL(wzc::tainted<int>(sum).unchecked(), (int32_t)(count * 2));          \
  }

#define CHECKED(call) \
  if (__builtin_expect(call != WZC_OK, 0)) abort()

LOOP(numbers_plain, int, CHECKED(typed_guest_add(plain, sum, 2, &sum)))
LOOP(numbers_cxx, wzc::tainted<int>, sum = lib.add(sum, 2))

LOOP(pointer_plain, int, CHECKED(typed_guest_add_from(plain, sum, address, &sum)))
LOOP(pointer_cxx, wzc::tainted<int>, sum = lib.add_from(sum, pointer))
LOOP(pointer_c, int, CHECKED(typed_guest_add_from_typed(plain, sum, {address}, &sum)))
