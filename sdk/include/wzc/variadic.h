/* The arguments of `...` and of a va_list, for the C bindings. Only generated code may use the
 * functions that start with wzc_typed_.
 *
 * In Wasm they lie one after another, each aligned to its size. An x86-64 guest has System V's
 * va_list. A pack for it is such a list with no registers left, then the number of arguments and a
 * mask of the floats among them in 32 bits each, and then 8 bytes for each argument. */

#ifndef WZC_VARIADIC_H
#define WZC_VARIADIC_H

#include <wzc/typed.h>

enum { WZC_MAX_ARGUMENTS = 32 };
enum { WZC_KIND_INT, WZC_KIND_LONG, WZC_KIND_INT64, WZC_KIND_DOUBLE, WZC_KIND_POINTER };

/* One argument for wzc_NAME_pack. */
typedef struct wzc_argument {
  int wzc_kind;
  int64_t wzc_bits;
} wzc_argument;

static inline wzc_argument wzc_typed_argument(int kind, int64_t bits) {
  wzc_argument argument = {kind, bits};
  return argument;
}

/* An int or unsigned; the guest's long or size_t; a long long. */
static inline wzc_argument wzc_int(int64_t n) { return wzc_typed_argument(WZC_KIND_INT, n); }
static inline wzc_argument wzc_long(int64_t n) { return wzc_typed_argument(WZC_KIND_LONG, n); }
static inline wzc_argument wzc_int64(int64_t n) { return wzc_typed_argument(WZC_KIND_INT64, n); }

static inline wzc_argument wzc_double(double number) {
  int64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return wzc_typed_argument(WZC_KIND_DOUBLE, bits);
}

/* It takes a guest pointer's `address`. */
static inline wzc_argument wzc_pointer(uint32_t address) {
  return wzc_typed_argument(WZC_KIND_POINTER, (int64_t)wzc_typed_widen(address));
}

/* The bytes of a kind, in a guest whose pointers have `word` bytes. */
static inline size_t wzc_typed_kind_size(size_t word, int kind) {
  return kind == WZC_KIND_INT ? 4 : kind == WZC_KIND_LONG || kind == WZC_KIND_POINTER ? word : 8;
}

#define WZC_PACK_SIZE(count) (int32_t)(32 + 8 * (count))

WZC_ACCESSOR wzc_typed_check_pack(size_t word, const wzc_argument *list, size_t count) {
  size_t index;
  if (count > WZC_MAX_ARGUMENTS) return WZC_ERROR_LIMIT;
  for (index = 0; index < count; index++) {
    bool is_narrow = wzc_typed_kind_size(word, list[index].wzc_kind) == 4;
    if (is_narrow && !wzc_typed_fits(list[index].wzc_bits, 32)) return WZC_ERROR_OUT_OF_RANGE;
  }
  return WZC_OK;
}

typedef struct {
  uint32_t integer_offset, float_offset;
  uint64_t stack, registers;
} wzc_typed_list;

enum { WZC_TYPED_INTEGERS_END = 48, WZC_TYPED_FLOATS_END = 176 };

WZC_ACCESSOR wzc_typed_write_pack(wzc_instance *instance, size_t word, const wzc_argument *list,
                                  size_t count, uint32_t address) {
  unsigned char bytes[WZC_PACK_SIZE(WZC_MAX_ARGUMENTS)] = {0};
  wzc_typed_list header = {WZC_TYPED_INTEGERS_END, WZC_TYPED_FLOATS_END, 0, 0};
  uint32_t counts[2] = {0, 0};
  size_t end = word == 8 ? sizeof header + sizeof counts : 0;
  if (address == 0) return WZC_ERROR_OUT_OF_MEMORY;
  header.stack = address + end;
  for (; counts[0] < count; counts[0]++) {
    const wzc_argument *argument = &list[counts[0]];
    size_t size = word == 8 ? 8 : wzc_typed_kind_size(word, argument->wzc_kind);
    end = (end + size - 1) / size * size;
    memcpy(bytes + end, &argument->wzc_bits, size);
    end += size;
    if (argument->wzc_kind == WZC_KIND_DOUBLE) counts[1] |= (uint32_t)1 << counts[0];
  }
  if (word == 8) {
    memcpy(bytes, &header, sizeof header);
    memcpy(bytes + sizeof header, counts, sizeof counts);
  }
  return wzc_typed_write(instance, address, 0, bytes, end, 1);
}

/* A place in a list of arguments, from wzc_NAME_arguments. The guest's own list stays where it is. */
typedef struct wzc_arguments {
  wzc_instance *wzc_owner;
  size_t wzc_word;
  wzc_typed_list wzc_list;
} wzc_arguments;

WZC_ACCESSOR wzc_typed_first_argument(wzc_instance *instance, size_t word, uint32_t address,
                                      wzc_arguments *out) {
  wzc_typed_list in_a_row = {WZC_TYPED_INTEGERS_END, WZC_TYPED_FLOATS_END, address, 0};
  out->wzc_owner = instance;
  out->wzc_word = word;
  out->wzc_list = in_a_row;
  return word == 4 ? WZC_OK : wzc_typed_get(instance, address, 0, &out->wzc_list, sizeof in_a_row);
}

/* Stores the next argument in the first bytes of `to`. The guest chose every number in the list. */
WZC_ACCESSOR wzc_typed_next(wzc_arguments *from, int kind, void *to) {
  wzc_typed_list *list = &from->wzc_list;
  size_t size = wzc_typed_kind_size(from->wzc_word, kind), slot = from->wzc_word == 8 ? 8 : size;
  bool is_float = kind == WZC_KIND_DOUBLE;
  uint32_t *offset = is_float ? &list->float_offset : &list->integer_offset;
  uint64_t address;
  if (*offset < (uint32_t)(is_float ? WZC_TYPED_FLOATS_END : WZC_TYPED_INTEGERS_END)) {
    address = list->registers + *offset;
    *offset += is_float ? 16 : 8;
  } else {
    address = (list->stack + slot - 1) / slot * slot;
    list->stack = address + slot;
  }
  return wzc_typed_get(from->wzc_owner, address > UINT32_MAX ? 0 : (uint32_t)address, 0, to, size);
}

/* Each reads the next argument, as va_arg does. After a failure it is 0. */

WZC_ACCESSOR wzc_next_int(wzc_arguments *from, int32_t *out) {
  return wzc_typed_next(from, WZC_KIND_INT, out);
}

WZC_ACCESSOR wzc_next_int64(wzc_arguments *from, int64_t *out) {
  return wzc_typed_next(from, WZC_KIND_INT64, out);
}

WZC_ACCESSOR wzc_next_double(wzc_arguments *from, double *out) {
  return wzc_typed_next(from, WZC_KIND_DOUBLE, out);
}

/* The guest's unsigned long or size_t. */
WZC_ACCESSOR wzc_next_ulong(wzc_arguments *from, uint64_t *out) {
  *out = 0;
  return wzc_typed_next(from, WZC_KIND_LONG, out);
}

WZC_ACCESSOR wzc_next_long(wzc_arguments *from, int64_t *out) {
  int64_t number = 0;
  wzc_status status = wzc_typed_next(from, WZC_KIND_LONG, &number);
  *out = from->wzc_word == 4 ? (int32_t)number : number;
  return status;
}

/* It takes the address of a guest pointer's `address`. */
WZC_ACCESSOR wzc_next_pointer(wzc_arguments *from, uint32_t *out) {
  uint64_t bits = 0;
  wzc_status status = wzc_typed_next(from, WZC_KIND_POINTER, &bits);
  bool is_address = bits <= UINT32_MAX || bits == wzc_typed_widen((uint32_t)bits);
  *out = is_address ? (uint32_t)bits : 0;
  return is_address ? status : WZC_TRAP_OUT_OF_BOUNDS;
}

#endif
