/* Numbers, strings and arrays, copied into a guest and out of it. */

#ifndef WZC_SHIM_COPIES_H
#define WZC_SHIM_COPIES_H

#include <wzc/shim/calls.h>

enum { WZC_MOST_DEPTH = 256, WZC_MOST_STATIC_BYTES = 1 << 20, WZC_LONGEST_STATIC = 1 << 14 };

/* For rules to fail with, where callers expect a table or a list. */
WZC_SHIM const max_align_t wzc_zeros[4096 / sizeof(max_align_t)];

/* ---- Numbers ---- */

/* A number of the host's, for `bits` bits of the guest's. As an int64_t, SIZE_MAX is -1. */
WZC_SHIM int64_t wzc_narrow(wzc_crossing *call, int64_t number, unsigned bits, bool is_signed) {
  int64_t half = (int64_t)1 << (bits - 1);
  if (number < -half || number >= (is_signed ? half : 2 * half)) {
    wzc_refuse(call, "a number does not fit the guest's type");
  }
  return number;
}

/* An unsigned number of 32 bits, of which the largest stand for errors, as (size_t)-1 does. */
WZC_SHIM uint64_t wzc_sentinel(uint32_t number) {
  return number > UINT32_MAX - 4096 ? (uint64_t)(int32_t)number : number;
}

WZC_SHIM void wzc_write(wzc_crossing *call, uint64_t guest, const void *host, size_t size) {
  void *bytes = size ? wzc_bytes(call, guest, size) : NULL;
  if (bytes) memcpy(bytes, host, size);
}

/* It leaves `host` as it is if it fails. */
WZC_SHIM void wzc_read(wzc_crossing *call, uint64_t guest, void *host, size_t size) {
  void *bytes = size ? wzc_bytes(call, guest, size) : NULL;
  if (bytes) memcpy(host, bytes, size);
}

/* A number in guest memory, whose type there is `type`. */
#define WZC_PUT(call, guest, type, number) \
  wzc_write(call, guest, &(type){(type)(number)}, sizeof(type))
#define WZC_GET(call, guest, type)                 \
  __extension__({                                  \
    type wzc_got = 0;                              \
    wzc_read(call, guest, &wzc_got, sizeof(type)); \
    wzc_got;                                       \
  })

WZC_SHIM void wzc_put_pointer(wzc_crossing *call, uint64_t guest, uint32_t pointer) {
  wzc_write(call, guest, &(uint64_t){pointer}, WZC_SHIM_WORD);
}

WZC_SHIM uint32_t wzc_get_pointer(wzc_crossing *call, uint64_t guest) {
  uint64_t pointer = 0;
  wzc_read(call, guest, &pointer, WZC_SHIM_WORD);
  wzc_require(call, pointer <= UINT32_MAX, "the guest gave a pointer of over 32 bits");
  return (uint32_t)pointer;
}

/* ---- Arrays ---- */

typedef void wzc_copier(wzc_crossing *, uint32_t guest, void *host);

/* How to copy one element. Without copiers, its bytes are the same on both sides. */
typedef struct wzc_element {
  size_t host_size, guest_size;
  wzc_copier *put;     /* all of the host's, to the guest */
  wzc_copier *prepare; /* only the room for what the guest is to fill */
  wzc_copier *update;  /* the guest's changes, into the host's own */
  wzc_copier *take;    /* the guest's, into a new one */
  bool (*is_last)(const void *host);
} wzc_element;

WZC_SHIM void wzc_each(wzc_crossing *call, const wzc_element *element, wzc_copier *copier,
                       uint32_t guest, const void *host, size_t count) {
  wzc_require(call, ++call->depth <= WZC_MOST_DEPTH, "structs nest too deeply");
  for (size_t index = 0; index < count && !call->has_failed; index++) {
    copier(call, (uint32_t)(guest + index * element->guest_size),
           (char *)host + index * element->host_size);
  }
  call->depth--;
}

/* Room for `count` elements, or 0 if `host` is NULL. */
WZC_SHIM uint32_t wzc_make_room(wzc_crossing *call, const wzc_element *element, const void *host,
                                uint64_t count) {
  if (!host) return 0;
  if (count > WZC_MOST_BYTES / element->guest_size) {
    wzc_refuse(call, "a length is negative, or a buffer has over 1 GiB");
  }
  return wzc_guest_alloc(call, count * element->guest_size);
}

WZC_SHIM void wzc_zero(wzc_crossing *call, uint32_t guest, size_t size) {
  void *bytes = size ? wzc_bytes(call, guest, size) : NULL;
  if (bytes) memset(bytes, 0, size);
}

/* Into memory that the guest has already. */
WZC_SHIM void wzc_store(wzc_crossing *call, const wzc_element *element, uint32_t guest,
                        const void *host, size_t count) {
  if (!host) return;
  if (element->put) return wzc_each(call, element, element->put, guest, host, count);
  wzc_write(call, guest, host, count * element->guest_size);
}

WZC_SHIM uint32_t wzc_send(wzc_crossing *call, const wzc_element *element, const void *host,
                           uint64_t count) {
  uint32_t guest = wzc_make_room(call, element, host, count);
  if (!guest) return 0;
  if (element->put) wzc_zero(call, guest, count * element->guest_size);
  wzc_store(call, element, guest, host, count);
  call->sent += count * element->guest_size;
  return guest;
}

/* For the guest to fill. It does not see what the host has there. */
WZC_SHIM uint32_t wzc_send_empty(wzc_crossing *call, const wzc_element *element, const void *host,
                                 uint64_t count) {
  uint32_t guest = wzc_make_room(call, element, host, count);
  if (!guest) return 0;
  wzc_zero(call, guest, count * element->guest_size);
  if (element->prepare) wzc_each(call, element, element->prepare, guest, host, count);
  return guest;
}

/* Back into the host's array of `room` elements, of which the guest says that it has used some. A
 * negative number is an error code. */
WZC_SHIM void wzc_fetch(wzc_crossing *call, const wzc_element *element, uint32_t guest, void *host,
                        uint64_t room, int64_t used) {
  if (!host || used <= 0) return;
  if (!wzc_require(call, (uint64_t)used <= room, "the guest claims more than there is room for")) {
    return;
  }
  if (element->update) return wzc_each(call, element, element->update, guest, host, (size_t)used);
  wzc_read(call, guest, host, (size_t)used * element->host_size);
}

/* Whether there is something to take. */
WZC_SHIM bool wzc_is_given(wzc_crossing *call, uint32_t guest, bool is_optional) {
  return wzc_require(call, guest || is_optional, "the guest gave a null pointer") && guest;
}

WZC_SHIM void wzc_take_into(wzc_crossing *call, const wzc_element *element, uint32_t guest,
                            void *host, size_t count) {
  if (element->take) return wzc_each(call, element, element->take, guest, host, count);
  wzc_read(call, guest, host, count * element->host_size);
}

/* Zeroed room in the host, for an array of the guest's. A null pointer can have no elements. */
WZC_SHIM void *wzc_take_empty(wzc_crossing *call, const wzc_element *element, uint32_t guest,
                              uint64_t count, bool is_optional) {
  if (!wzc_is_given(call, guest, is_optional || count == 0)) return NULL;
  if (!wzc_require(call, count <= UINT32_MAX, "the guest gave an impossible length")) return NULL;
  if (count > 0 && !wzc_bytes(call, guest, count * element->guest_size)) return NULL;
  return wzc_host_alloc(call, count * element->host_size + 1);
}

/* A new copy in the host. */
WZC_SHIM void *wzc_take(wzc_crossing *call, const wzc_element *element, uint32_t guest,
                        uint64_t count, bool is_optional) {
  void *host = wzc_take_empty(call, element, guest, count, is_optional);
  if (host) wzc_take_into(call, element, guest, host, count);
  return call->has_failed ? NULL : host;
}

/* The same for an array that ends with an element for which `is_last` holds. */
WZC_SHIM void *wzc_take_list(wzc_crossing *call, const wzc_element *element, uint32_t guest,
                             bool is_optional) {
  if (!wzc_is_given(call, guest, is_optional)) return NULL;
  size_t count = 0;
  for (void *one = NULL; !call->has_failed && !(one && element->is_last(one)); count++) {
    uint64_t at = guest + count * element->guest_size;
    one = wzc_take(call, element, at > UINT32_MAX ? 0 : (uint32_t)at, 1, false);
  }
  return wzc_take(call, element, guest, count, false);
}

/* ---- Strings ---- */

static const wzc_element wzc_byte = {1, 1, NULL, NULL, NULL, NULL, NULL};

WZC_SHIM uint32_t wzc_send_string(wzc_crossing *call, const void *host) {
  return wzc_send(call, &wzc_byte, host, host ? strlen(host) + 1 : 0);
}

/* The copy ends with a NUL of the host's own. */
WZC_SHIM void *wzc_take_string(wzc_crossing *call, uint32_t guest, bool is_optional) {
  const char *start = wzc_is_given(call, guest, is_optional) ? wzc_bytes(call, guest, 1) : NULL;
  if (!start) return NULL;
  const char *end = memchr(start, 0, wzc_memory_size(call->box->instance) - guest);
  if (!wzc_require(call, end, "the guest gave a string without an end")) return NULL;
  return wzc_take(call, &wzc_byte, guest, (size_t)(end - start), false);
}

/* A list that ends with NULL, after a multiple of `group` strings. */
WZC_SHIM void *wzc_take_strings(wzc_crossing *call, uint32_t guest, size_t group, bool is_optional) {
  if (!wzc_is_given(call, guest, is_optional)) return NULL;
  size_t count = 0;
  while (wzc_get_pointer(call, guest + count * WZC_SHIM_WORD) && !call->has_failed) count++;
  wzc_require(call, count % group == 0, "the guest gave half a pair");
  char **list = wzc_host_alloc(call, (count + 1) * sizeof *list);
  for (size_t index = 0; index < count && !call->has_failed; index++) {
    list[index] = wzc_take_string(call, wzc_get_pointer(call, guest + index * WZC_SHIM_WORD), false);
  }
  return call->has_failed ? NULL : list;
}

/* How many strings such a list has. It is for rules. */
WZC_SHIM size_t wzc_count_strings(const char *const *list) {
  size_t count = 0;
  while (list && list[count]) count++;
  return count;
}

/* A copy of `text` that lasts as long as the process. Equal strings share one. */
WZC_SHIM void *wzc_make_static(wzc_crossing *call, const char *text) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static char all[WZC_MOST_STATIC_BYTES];
  static size_t end;
  if (!text) return NULL;
  size_t size = strlen(text) + 1;
  if (!wzc_require(call, size <= WZC_LONGEST_STATIC, "a static string has over 16 KiB")) return NULL;
  pthread_mutex_lock(&lock);
  char *found = all;
  while (found < all + end && strcmp(found, text) != 0) found += strlen(found) + 1;
  if (found == all + end && size <= sizeof all - end) {
    memcpy(found, text, size);
    end += size;
  }
  bool has_room = found < all + end;
  pthread_mutex_unlock(&lock);
  /* It may be another sandbox that has used up the room. */
  return has_room ? found : (char *)"(wzc has no room for this text)";
}

/* A copy of `host` for the caller to free. The guest's own is freed. */
WZC_SHIM void *wzc_hand_over(wzc_crossing *call, uint32_t guest, const void *host, size_t size) {
  void *copy = host ? malloc(size ? size : 1) : NULL;
  if (host && !copy) wzc_refuse(call, "out of memory");
  if (call->box) wzc_guest_free(call->box, guest);
  return copy ? memcpy(copy, host, size) : NULL;
}

#endif
