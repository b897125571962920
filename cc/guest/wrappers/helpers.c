/* Exports for the bindings' own use. It is compiled with the library's flags, as C or as C++, and
 * the macros that start with WZC_ choose its parts. */

#include <stdarg.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef WZC_FORMAT
/* `list` is what the host has for `...` or a va_list. */
int __wzc_format(char *buffer, unsigned size, const char *format, void *list) {
  va_list copy;
  int length;
#ifdef __wasm__
  __builtin_va_copy(copy, *(va_list *)&list);
#else
  __builtin_va_copy(copy, *(va_list *)list);
#endif
  length = vsnprintf(buffer, size, format, copy);
  va_end(copy);
  return length;
}
#endif

#ifdef WZC_FILES
/* As in <wzc/file.h>. */
enum { READS = 1, WRITES = 2 };
enum { TO_READ, TO_WRITE, TO_CLOSE, TO_SEEK };
#define SERVER(name) long long (*name)(int request, const char *buffer, long long number)

/* The C library declares these only for _GNU_SOURCE. */
struct __wzc_stream {
  long (*read)(void *, char *, size_t);
  long (*write)(void *, const char *, size_t);
  int (*seek)(void *, long long *, int);
  int (*close)(void *);
};
FILE *__wzc_open_stream(void *, const char *, struct __wzc_stream) __asm__("fopencookie");

static long long ask(void *server, int request, const char *buffer, long long number) {
  return ((SERVER())server)(request, buffer, number);
}

static long read_stream(void *server, char *buffer, size_t size) {
  long long count = ask(server, TO_READ, buffer, size);
  return count > (long long)size ? -1 : (long)count;
}

/* The C library takes a short write for a whole one. */
static long write_stream(void *server, const char *buffer, size_t size) {
  size_t done = 0;
  while (done < size) {
    long long count = ask(server, TO_WRITE, buffer + done, size - done);
    if (count <= 0) return -1;
    done += count;
  }
  return size;
}

static int seek_stream(void *server, long long *offset, int whence) {
  *offset = ask(server, TO_SEEK + whence, 0, *offset);
  return *offset < 0 ? -1 : 0;
}

static int close_stream(void *server) { return (int)ask(server, TO_CLOSE, 0, 0); }

FILE *__wzc_file_open(SERVER(server), int access) {
  struct __wzc_stream stream = {read_stream, write_stream, seek_stream, close_stream};
  const char *mode = access == READS ? "r" : access == WRITES ? "w" : "r+";
  return __wzc_open_stream((void *)server, mode, stream);
}

int __wzc_file_flush(FILE *file) { return fflush(file); }
int __wzc_file_close(FILE *file) { return fclose(file); }
#endif

#ifdef WZC_EXCEPTIONS
/* As in <wzc/call.hpp>. */
static struct {
  unsigned is_caught;
  char text[508];
} note;

void *__wzc_exception(void) { return &note; }

static void write_note(const char *first, const char *second) {
  size_t end = 0;
  while (first && *first && end + 1 < sizeof note.text) note.text[end++] = *first++;
  while (*second && end + 1 < sizeof note.text) note.text[end++] = *second++;
  note.text[end] = 0;
}

/* libstdc++ and libc++abi agree on these layouts. */
struct __wzc_type {
  const struct {
    void *others[4];
#ifdef __wasm__
    char (*catches)(const struct __wzc_type *, const struct __wzc_type *, void **object);
#else
    char (*catches)(const struct __wzc_type *, const struct __wzc_type *, void **object, unsigned);
#endif
  } *methods;
  const char *name;
};
struct __wzc_standard_exception {
  const struct {
    void *destructors[2];
    const char *(*what)(const void *);
  } *methods;
};

extern const struct __wzc_type __wzc_standard_type __asm__("_ZTISt9exception");
void __real___cxa_throw(void *, struct __wzc_type *, void (*)(void *));

/* Nothing can run once an exception has left the guest, so its text is taken as it is thrown. */
void __wrap___cxa_throw(void *object, struct __wzc_type *type, void (*destructor)(void *)) {
  const struct __wzc_type *standard = &__wzc_standard_type;
  void *base = object;
#ifdef __wasm__
  if (standard->methods->catches(standard, type, &base)) {
#else
  if (standard->methods->catches(standard, type, &base, 1)) {
#endif
    write_note(((struct __wzc_standard_exception *)base)->methods->what(base), "");
  } else {
    write_note("an object of the mangled type ", type->name);
  }
  __real___cxa_throw(object, type, destructor);
}

#ifdef __cpp_exceptions
extern "C++" {
namespace std {
class exception {
 public:
  virtual ~exception() throw();
  virtual const char *what() const throw();
};
}
}

struct __wzc_type *__wzc_current_type(void) __asm__("__cxa_current_exception_type");

/* For a wrapper's handler. The exception may be older than the last that was thrown. */
void __wzc_catch(void) {
  try {
    throw;
  } catch (const std::exception &thrown) {
    write_note(thrown.what(), "");
  } catch (...) {
    write_note("an object of the mangled type ", __wzc_current_type()->name);
  }
  note.is_caught = 1;
}
#endif
#endif

#ifdef __cplusplus
}
#endif
