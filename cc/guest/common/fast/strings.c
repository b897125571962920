// The functions on strings that libraries spend time in.
#include <limits.h>
#include <string.h>

#include "vectors.h"

weak size_t strlen(const char *text) {
  const char *next = align_down(text);
  unsigned found = zeros(load(next)) >> (text - next);
  if (found) return first(found);
  for (;; next += 2 * VECTOR) {
    if ((found = zeros(load(next + VECTOR)))) return next + VECTOR + first(found) - text;
    if ((found = zeros(load(next + 2 * VECTOR)))) return next + 2 * VECTOR + first(found) - text;
  }
}

weak size_t strnlen(const char *text, size_t limit) {
  const char *end = memchr(text, 0, limit);
  return end ? (size_t)(end - text) : limit;
}

static inline char *find_or_end(const char *text, int byte) {
  vector wanted = splat(byte);
  const char *next = align_down(text);
  unsigned found = (zeros(load(next)) | equal(load(next), wanted)) >> (text - next);
  while (!found) {
    text = next += VECTOR;
    found = zeros(load(next)) | equal(load(next), wanted);
  }
  return (char *)text + first(found);
}

weak char *strchrnul(const char *text, int byte) { return find_or_end(text, byte); }
weak_alias(strchrnul, __strchrnul);

weak char *strchr(const char *text, int byte) {
  char *place = find_or_end(text, byte);
  return *place == (char)byte ? place : NULL;
}

static inline int nears_end_of_page(const void *address) {
  return (uintptr_t)address % PAGESIZE > PAGESIZE - VECTOR;
}

static inline int compare(const unsigned char *a, const unsigned char *b, size_t limit) {
  for (size_t i = 0; i < limit;) {
    if (nears_end_of_page(a + i) || nears_end_of_page(b + i)) {
      if (a[i] != b[i] || !a[i]) return a[i] - b[i];
      i++;
      continue;
    }
    vector bytes = load(a + i);
    unsigned ends = zeros(least_lanes(same_lanes(bytes, load(b + i)), bytes));
    if (ends) return i += first(ends), i < limit ? a[i] - b[i] : 0;
    i += VECTOR;
  }
  return 0;
}

weak int strcmp(const char *a, const char *b) {
  return compare((const void *)a, (const void *)b, SIZE_MAX);
}

weak int strncmp(const char *a, const char *b, size_t limit) {
  return compare((const void *)a, (const void *)b, limit);
}

weak char *stpcpy(char *restrict to, const char *restrict from) {
  size_t length = strlen(from);
  return (char *)memcpy(to, from, length + 1) + length;
}
weak_alias(stpcpy, __stpcpy);

weak char *strcpy(char *restrict to, const char *restrict from) {
  return memcpy(to, from, strlen(from) + 1);
}

weak char *strcat(char *restrict to, const char *restrict from) {
  strcpy(to + strlen(to), from);
  return to;
}

weak char *strstr(const char *text, const char *needle) {
  size_t length = strlen(needle);
  if (!length) return (char *)text;
  // A piece at a time, so that an early match does not pay for all of a long text.
  for (size_t piece = 256 + 2 * length;; text += piece - length) {
    size_t available = strnlen(text, piece);
    char *place = memmem(text, available, needle, length);
    if (place || available < piece) return place;
  }
}

// The length of the start of `text` whose bytes are all in `set`, or all not in it.
static size_t span(const char *text, const char *set, char is_member) {
  char members[UCHAR_MAX + 1] = {0};
  for (; *set; set++) members[(unsigned char)*set] = 1;
  members[0] = !is_member;
  size_t length = 0;
  while (members[(unsigned char)text[length]] == is_member) length++;
  return length;
}

weak size_t strspn(const char *text, const char *set) { return span(text, set, 1); }

weak size_t strcspn(const char *text, const char *set) {
  return set[0] && set[1] ? span(text, set, 0) : (size_t)(find_or_end(text, *set) - text);
}

weak char *strpbrk(const char *text, const char *set) {
  text += strcspn(text, set);
  return *text ? (char *)text : NULL;
}
