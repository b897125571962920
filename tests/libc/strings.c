// The vector loops, at every short length and alignment, and against the end of a block.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 8192, PAGE = 4096 };
static _Alignas(PAGE) char a[SIZE], b[SIZE];
static uint64_t digest;

// The C libraries have different generators.
static uint32_t state;
static int random_number(void) { return (state = state * 1103515245 + 12345) >> 16; }

static void note(long value) { digest = (digest ^ value) * 0x100000001b3; }
static void note_place(const void *place) { note(place ? (const char *)place - a : -1); }
static void note_order(int order) { note((order > 0) - (order < 0)); }

static void note_bytes(const char *start, size_t length) {
  while (length--) note(*start++);
}

static void fill(char *start, size_t length) {
  while (length--) *start++ = "abc\xe9"[random_number() % 4];
}

static void report(const char *name) {
  printf("%s %llx\n", name, (unsigned long long)digest);
  digest = 0;
}

static size_t next_length(size_t length) { return length + (length < 140 ? 1 : 37); }

int main(void) {
  for (size_t length = 0; length < 1200; length = next_length(length)) {
    for (int shift = -70; shift <= 70; shift += 7) {
      fill(a, length + 200);
      note_place(memmove(a + 100 + shift, a + 100, length));
      note_bytes(a, length + 200);
      note_place(memset(a + 100 + shift, shift, length));
      note_place(mempcpy(a + 3, b + shift + 70, length % 90));
      note_bytes(a, length + 200);
    }
  }
  report("moves");

  for (size_t length = 0; length < 400; length = next_length(length)) {
    for (size_t before = 0; before < 40; before++) {
      char *text = a + PAGE - before, *copy = b + PAGE - length + before % 5;
      fill(text, length + 20);
      text[length] = 0;
      note(stpcpy(copy, text) - copy);
      note(strlen(text)), note(strnlen(text, before));
      note_order(strcmp(text, copy)), note_order(memcmp(text, copy, length));
      size_t changed = random_number() % (length + 1);
      if (changed < length) text[changed] = before % 2 ? 'z' : '\xff';
      note_order(strcmp(text, copy)), note_order(strncmp(copy, text, before * 3));
      note_order(memcmp(text, copy, length)), note_order(memcmp(copy, text, changed));
      note_place(memchr(text, 'z', length)), note_place(memchr(text, 0xff, changed));
      note_place(strchr(text, 'z')), note_place(strchr(text, 0)), note_place(strrchr(text, 'a'));
      note_place(strchrnul(text, 0xff)), note_place(strpbrk(text, "z\xff"));
      note(strspn(text, "abc\xe9")), note(strcspn(text, "z")), note(strcspn(text, ""));
      note_place(strstr(text, text + changed)), note_place(strstr(text, "abca"));
      note_place(memmem(text, length, copy + changed, (length - changed) % 9));
    }
  }
  report("searches");

  for (int round = 0; round < 2000; round++) {
    char *rest, *volatile separators = memset(b, 0, 4);
    fill(memset(a, 0, 20), 1 + random_number() % 8), fill(separators, random_number() % 4);
    note_place(memccpy(a + 20, a, 'b', round % 9)), note_place(stpncpy(a + 30, separators, round % 9));
    note_place(strcasestr(a, separators)), note_order(strncasecmp(a, "ABC", round % 5));
    for (int i = 0; i < 4; i++) note_place(strtok_r(i ? NULL : a, separators, &rest));
    rest = strncat(a + 30, separators, round % 3);
    for (int i = 0; i < 3; i++) note_place(strsep(&rest, separators));
    note_bytes(a, 50);
  }
  report("tokens");

  char *copy = strndup("one two", 5), line[20] = "x";
  printf("%s %s\n", copy, strcat(line, copy));
  free(copy);
}
