/* Each program here makes WASI's calls directly, and exits with 0 if all of them answer as it
 * expects. The driver gives it this tree:
 *
 *   writable/    granted as descriptor 3; holds `outside`, an absolute link to `secret`,
 *                and `parent`, a link to `..`
 *   read_only/   granted as descriptor 4; holds `file` and `folder/`
 *   secret       not granted
 *
 * Afterwards it checks that nothing has changed outside `writable`. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wasi/api.h>

enum { WRITABLE = 3, READ_ONLY = 4, FOLLOW = __WASI_LOOKUPFLAGS_SYMLINK_FOLLOW };

#define RIGHT(name) __WASI_RIGHTS_##name
#define OPEN(name) __WASI_OFLAGS_##name
#define ALL_RIGHTS ((RIGHT(SOCK_ACCEPT) << 1) - 1)
#define FOLDER_RIGHTS (ALL_RIGHTS & ~RIGHT(FD_WRITE))

static inline void expect(int line, const char *what, long long actual, long long expected) {
  if (actual == expected) return;
  fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, what, actual, expected);
  exit(1);
}

#define EQUAL(actual, expected) expect(__LINE__, #actual, (actual), (expected))
#define FAILS(call, error) expect(__LINE__, #call, (call), __WASI_ERRNO_##error)
#define WORKS(call) expect(__LINE__, #call, (call), 0)

static __wasi_fd_t opened;
static __wasi_size_t count;

static inline int open_at(int directory, const char *path, int how, __wasi_rights_t rights) {
  return __wasi_path_open(directory, FOLLOW, path, how, rights, ALL_RIGHTS, 0, &opened);
}

static inline int write_text(int fd, const char *text) {
  return __wasi_fd_write(fd, &(__wasi_ciovec_t){(const uint8_t *)text, strlen(text)}, 1, &count);
}

static inline int read_byte(int fd) {
  uint8_t byte;
  return __wasi_fd_read(fd, &(__wasi_iovec_t){&byte, 1}, 1, &count);
}
