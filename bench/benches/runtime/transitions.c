/* The loops that transitions.rs times. Each call's result is an argument of the next. */

#include "check.h"
#include "native.h"
#include "shapes.wzc.h"

uint64_t heavy_call(uint64_t, uint64_t, uint64_t, uint64_t, void *function, void *stack);

static shapes *guest;
static wzc_callback callback;
static native library;
static __attribute__((aligned(16))) char heavy_stack[64 << 10];

static int32_t add_for_guest(shapes *caller, int32_t a, int32_t b) {
  (void)caller;
  return a + b;
}

static int32_t add_for_native(native *caller, int32_t a, int32_t b) {
  (void)caller;
  return a + b;
}

void set_up(void) {
  library.import = add_for_native;
  CHECK_OK(shapes_new(NULL, &(shapes_imports){add_for_guest}, &guest));
  CHECK_OK(wzc_callback_add(shapes_instance(guest), "(i32, i32) -> i32",
                            WZC_FUNCTION(add_for_guest), NULL, &callback));
}

#define LOOP(name, step, statement)                      \
  __attribute__((aligned(64))) void name(uint64_t count) { \
    shapes *self = guest;                                \
    int32_t sum = 0;                                     \
    (void)self;                                          \
    for (uint64_t left = count; left; left--) statement; \
    CHECK_EQUAL(sum, (int32_t)(count * step));           \
  }

#define CHECKED(call) \
  if (__builtin_expect(call != WZC_OK, 0)) abort()

LOOP(add_native, 2, sum = native_add(&library, sum, 2))
LOOP(add_wzc, 2, CHECKED(shapes_add(self, sum, 2, &sum)))
LOOP(add_unchecked, 2, sum = shapes_add_unchecked(self, sum, 2))
LOOP(add_heavyweight, 2,
     sum = heavy_call(0, sum, 2, 0, native_add, heavy_stack + sizeof heavy_stack))

LOOP(inner_call_native, 3, sum = native_outer(&library, sum, 2))
LOOP(inner_call_wzc, 3, CHECKED(shapes_outer(self, sum, 2, &sum)))

LOOP(import_native, 3, sum = native_call_import(&library, sum, 2))
LOOP(import_wzc, 3, CHECKED(shapes_call_import(self, sum, 2, &sum)))

LOOP(callback_native, 3, sum = native_call_pointer(&library, add_for_native, sum, 2))
LOOP(callback_wzc, 3, CHECKED(shapes_call_pointer(self, callback.pointer, sum, 2, &sum)))
