// zig's versions of these three call its own malloc.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

weak char *strndup(const char *text, size_t limit) {
  size_t length = strnlen(text, limit);
  char *copy = malloc(length + 1);
  if (copy) *(char *)mempcpy(copy, text, length) = 0;
  return copy;
}

weak char *strdup(const char *text) { return strndup(text, SIZE_MAX); }

weak wchar_t *wcsdup(const wchar_t *text) {
  size_t size = (wcslen(text) + 1) * sizeof *text;
  wchar_t *copy = malloc(size);
  return copy ? memcpy(copy, text, size) : NULL;
}
