/* What the C bindings of `wzc bindgen` are made of. Call those, not these. */

#ifndef WZC_TYPED_H
#define WZC_TYPED_H

#include <stdbool.h>
#include <string.h>
#include <wzc.h>

/* The library chooses the types of out-parameters and callbacks, so a mismatch could have a wide
 * value stored in a narrow variable. For a plain pointer, many C compilers only warn of that. A
 * transparent union takes the same argument, and makes any other an error. */
#ifdef __cplusplus
#define WZC_EXACT(name, type) typedef __typeof__(type) name
#define WZC_POINTER(exact) (exact)
#else
#define WZC_EXACT(name, type) \
  typedef union {             \
    __typeof__(type) pointer; \
  } name __attribute__((transparent_union))
#define WZC_POINTER(exact) ((exact).pointer)
#endif

/* Parameters that take exactly a `type *`, and a `const type *`. */
#define WZC_OUT(type) wzc_out_##type
#define WZC_IN(type) wzc_in_##type
#define WZC_DECLARE(type)            \
  WZC_EXACT(wzc_out_##type, type *); \
  WZC_EXACT(wzc_in_##type, const type *)

WZC_DECLARE(bool);
WZC_DECLARE(char);
WZC_DECLARE(int8_t);
WZC_DECLARE(uint8_t);
WZC_DECLARE(int16_t);
WZC_DECLARE(uint16_t);
WZC_DECLARE(int32_t);
WZC_DECLARE(uint32_t);
WZC_DECLARE(int64_t);
WZC_DECLARE(uint64_t);
WZC_DECLARE(float);
WZC_DECLARE(double);

/* A parameter that takes any integer, so that one which is too wide for `type` can be refused. */
#define WZC_NUMBER(type) int64_t

/* Whether `bits` bits hold it, with or without a sign. As an int64_t, SIZE_MAX is -1. */
static inline bool wzc_typed_fits(int64_t number, unsigned bits) {
  int64_t half = (int64_t)1 << (bits - 1);
  return number >= -half && (number < 0 || (uint64_t)number >> bits == 0);
}

#define WZC_ACCESSOR WZC_MUST_USE static inline wzc_status

/* `count` elements at `offset` from a guest pointer; NULL if that is null or they do not fit. */
static inline void *wzc_typed_range(wzc_instance *instance, uint32_t address, uint32_t offset,
                                    size_t count, size_t size) {
  size_t length;
  if (address == 0 || __builtin_mul_overflow(count, size, &length)) return WZC_NULL;
  return wzc_memory(instance, (uint64_t)address + offset, length);
}

WZC_ACCESSOR wzc_typed_read(wzc_instance *instance, uint32_t address, uint32_t offset, void *to,
                            size_t count, size_t size) {
  const void *from = wzc_typed_range(instance, address, offset, count, size);
  if (count == 0) return WZC_OK;
  if (!from) return WZC_TRAP_OUT_OF_BOUNDS;
  memcpy(to, from, count * size);
  /* Or the compiler might check one read of guest memory and use another. */
  __asm__ __volatile__("" : : "r"(to) : "memory");
  return WZC_OK;
}

WZC_ACCESSOR wzc_typed_write(wzc_instance *instance, uint32_t address, uint32_t offset,
                             const void *from, size_t count, size_t size) {
  void *to = wzc_typed_range(instance, address, offset, count, size);
  if (count == 0) return WZC_OK;
  if (!to) return WZC_TRAP_OUT_OF_BOUNDS;
  memcpy(to, from, count * size);
  return WZC_OK;
}

/* One value, which is 0 after a failure. */
WZC_ACCESSOR wzc_typed_get(wzc_instance *instance, uint32_t address, uint32_t offset, void *to,
                           size_t size) {
  memset(to, 0, size);
  return wzc_typed_read(instance, address, offset, to, 1, size);
}

/* An address as an x86-64 guest keeps it. No memory is in the last MiB, so there the sign is
 * extended, and (void *)-1 stays itself. */
static inline uint64_t wzc_typed_widen(uint32_t pointer) {
  return pointer >= 0xfff00000 ? pointer | 0xffffffff00000000 : pointer;
}

/* A pointer of 8 bytes. Cutting off its upper bits would make a wild one look good, or null. */
WZC_ACCESSOR wzc_typed_get_wide(wzc_instance *instance, uint32_t address, uint32_t offset,
                                uint32_t *pointer) {
  uint64_t bits;
  wzc_status status = wzc_typed_get(instance, address, offset, &bits, sizeof bits);
  bool is_address = bits <= UINT32_MAX || bits == wzc_typed_widen((uint32_t)bits);
  *pointer = is_address ? (uint32_t)bits : 0;
  return is_address ? status : WZC_TRAP_OUT_OF_BOUNDS;
}

WZC_ACCESSOR wzc_typed_set_wide(wzc_instance *instance, uint32_t address, uint32_t offset,
                                uint32_t pointer) {
  uint64_t bits = wzc_typed_widen(pointer);
  return wzc_typed_write(instance, address, offset, &bits, 1, sizeof bits);
}

/* A bit-field or a bool, at the top of `*bits`, so that a shift right extends it. */
WZC_ACCESSOR wzc_typed_get_bits(wzc_instance *instance, uint32_t address, uint32_t offset,
                                unsigned shift, unsigned width, uint64_t *bits) {
  wzc_status status = wzc_typed_get(instance, address, offset, bits, (shift + width + 7) / 8);
  *bits <<= 64 - shift - width;
  return status;
}

WZC_ACCESSOR wzc_typed_set_bits(wzc_instance *instance, uint32_t address, uint32_t offset,
                                unsigned shift, unsigned width, uint64_t bits) {
  uint64_t word = 0, mask = UINT64_MAX >> (64 - width) << shift;
  size_t size = (shift + width + 7) / 8;
  wzc_status status = wzc_typed_read(instance, address, offset, &word, 1, size);
  word = (word & ~mask) | (bits << shift & mask);
  return status != WZC_OK ? status : wzc_typed_write(instance, address, offset, &word, 1, size);
}

/* Copies a string and its NUL. If it does not end within `capacity` bytes, the copy is empty. */
WZC_ACCESSOR wzc_typed_string(wzc_instance *instance, uint32_t address, char *to, size_t capacity) {
  const void *from = wzc_typed_range(instance, address, 0, 1, 1), *end;
  uint64_t room = wzc_memory_size(instance) - address;
  size_t length;
  if (capacity > 0) to[0] = '\0';
  end = from ? memchr(from, 0, room < capacity ? room : capacity) : WZC_NULL;
  if (!end) return WZC_TRAP_OUT_OF_BOUNDS;
  length = (size_t)((const char *)end - (const char *)from);
  to[length] = '\0';
  return wzc_typed_read(instance, address, 0, to, length, 1);
}

/* The address that an exported Wasm global holds. */
WZC_ACCESSOR wzc_typed_global(wzc_instance *instance, const char *name, size_t length,
                              int32_t *address) {
  wzc_value value;
  wzc_status status = wzc_global_get(instance, name, length, "i32", &value);
  *address = status == WZC_OK ? value.i32 : 0;
  return status;
}

/* The address of an element. If there is none, one that cannot be mistaken for null. */
static inline uint32_t wzc_typed_at(uint32_t address, size_t index, size_t size) {
  size_t distance;
  uint32_t sum;
  if (address == 0 || __builtin_mul_overflow(index, size, &distance)) return UINT32_MAX;
  return __builtin_add_overflow(address, distance, &sum) ? UINT32_MAX : sum;
}

/* What to ask of malloc for an array: more than it has, if the size overflows. */
static inline int32_t wzc_typed_request(size_t count, size_t size) {
  uint32_t length;
  return __builtin_mul_overflow(count, size, &length) ? -1 : length ? (int32_t)length : 1;
}

/* Checks what malloc returned for an array, and fills it with zeros. */
WZC_ACCESSOR wzc_typed_allocated(wzc_instance *instance, int32_t address, size_t count, size_t size,
                                 uint32_t *out) {
  void *bytes = wzc_typed_range(instance, (uint32_t)address, 0, count, size);
  *out = bytes ? (uint32_t)address : 0;
  if (!bytes) return address == 0 ? WZC_ERROR_OUT_OF_MEMORY : WZC_TRAP_OUT_OF_BOUNDS;
  memset(bytes, 0, count * size);
  return WZC_OK;
}

#endif
