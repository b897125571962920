#include "native.h"

int32_t native_add(native *self, int32_t a, int32_t b) {
  (void)self;
  return a + b;
}

__attribute__((noinline)) static int32_t inner(int32_t a, int32_t b) {
  return b == -1 ? inner(b, a) ^ 1 : a + b;
}

int32_t native_outer(native *self, int32_t a, int32_t b) {
  (void)self;
  return inner(a, b) + 1;
}

int32_t native_call_import(native *self, int32_t a, int32_t b) {
  return self->import(self, a, b) + 1;
}

int32_t native_call_pointer(native *self, native_callback *callback, int32_t a, int32_t b) {
  return callback(self, a, b) + 1;
}
