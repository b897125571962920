/* What the hostile guests and their host agree on. */

enum { ROOM = 16 };

enum {
  NO_LIE,
  /* zlib's */
  INPUT_POINTER, INPUT_COUNT, INPUT_BOTH, OUTPUT_POINTER, OUTPUT_COUNT, OUTPUT_BOTH, INPUT_TOTAL,
  OUTPUT_TOTAL, MESSAGE, ENDLESS_MESSAGE, HEADER_BUFFER, HEADER_ROOM, TRAP, DICTIONARY, WRITTEN,
  CONSUMED, CALLBACK_BUFFER, CALLBACK_LENGTH, BEYOND_WINDOW, CALLBACK_CELL, REFILLED, NULL_STRING, STRING,
  /* expat's */
  NULL_NAME, WILD_NAME, ENDLESS_NAME, WILD_LIST, WILD_ATTRIBUTE, HALF_A_PAIR, ATTRIBUTE_COUNT,
  TEXT_LENGTH, NULL_TEXT, CHILD_COUNT, CIRCLE, CONTEXT_SIZE, CONTEXT_OFFSET, SHADOW,
  ID_INDEX, BYTE_COUNT, EARLY_END, NAMELESS_CHILD, UNTIMELY_CALL, END_OF_LIES
};

#ifdef GUEST
/* A pointer that is not null, and to nothing. */
static inline char *wild(int amount) { return (char *)(uintptr_t)(amount < 0 ? 16 : 0xf0000000u + amount % 4096); }

/* The last bytes of memory, with no NUL among them. */
static inline char *endless(void) {
#ifdef __wasm__
  char *end = (char *)((__builtin_wasm_memory_grow(0, 1) + 1) * 65536);
#else
  long __wzc_memory_grow(unsigned long pages);
  char *end = (char *)((__wzc_memory_grow(1) + 1) * 65536);
#endif
  return memset(end - 8, 'x', 8);
}
#endif
