// Each allocation of a WASI call, or of wzc_call, fails in turn. The result is an error.
// guest: ../../wasi/every_call.wat
// flags: -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc

#include "probe.h"
#include "support.h"
#include <fcntl.h>
#include <sys/socket.h>

enum { WASI_NOMEM = 48, EVENTS = 2048, NEW_NAME = 512, SOCKET = 9, SINK = 1, DIRECTORY = 3 };

static long countdown = -1;

#define WRAP(name, parameters, arguments) \
  void *__real_##name parameters;         \
  void *__wrap_##name parameters { return countdown-- == 0 ? NULL : __real_##name arguments; }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))

/* Repeats `step`, which must set `error`, until no allocation of it fails. */
#define FAIL_EACH(step)                                \
  for (long failing = 0, done = 0; !done; failing++) { \
    countdown = failing;                               \
    step;                                              \
    done = countdown >= 0;                             \
    countdown = -1;                                    \
    CHECK_EQUAL(error, done ? 0 : WASI_NOMEM);         \
  }

#define CALL(name, ...) FAIL_EACH(CHECK_OK(every_call_##name(guest, __VA_ARGS__, &error)))

static int discard(void *data, const char *bytes, size_t length) {
  return data || !bytes || !length;
}

int main(void) {
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  wzc_wasi_config *config;
  CHECK_OK(wzc_wasi_config_new(&config));
  CHECK_OK(wzc_wasi_grant_dir(config, ".", "/", WZC_WASI_READ_WRITE));
  CHECK_OK(wzc_wasi_capture(config, SINK, discard, NULL));
  CHECK_OK(wzc_wasi_pass_fd(config, SOCKET, ends[0]));
  every_call *guest = instantiate(config);
  int32_t error;

  strcpy(at(guest, BUFFER), "./file");
  CALL(path_open, DIRECTORY, 0, BUFFER, 6, 1, -1, 0, 0, RESULT);
  int file = *(int *)at(guest, RESULT);
  strcpy(at(guest, NEW_NAME), "./soft");
  CALL(path_symlink, BUFFER, 6, DIRECTORY, NEW_NAME, 6);
  CALL(path_readlink, DIRECTORY, NEW_NAME, 6, EVENTS, 100, RESULT);
  CALL(path_link, DIRECTORY, 1, NEW_NAME, 6, DIRECTORY, NEW_NAME, 5);
  CALL(path_rename, DIRECTORY, NEW_NAME, 5, DIRECTORY, NEW_NAME, 4);
  CALL(path_unlink_file, DIRECTORY, NEW_NAME, 4);
  CALL(fd_readdir, DIRECTORY, EVENTS, 1000, 0, RESULT);

  /* Long enough to be written in pieces. */
  for (int n = 0; n < 20; n++) memcpy(at(guest, IOVEC + 8 * n), (uint32_t[]){0, PAGE}, 8);
  CALL(fd_write, file, IOVEC, 20, RESULT);
  CALL(fd_write, SINK, IOVEC, 20, RESULT);
  CALL(sock_send, SOCKET, IOVEC, 0, 0, RESULT);

  memcpy(at(guest, BUFFER), (uint64_t[12]){0, 2, file, 0, 0, 0, 0, 2, SOCKET}, 96);
  CALL(poll_oneoff, BUFFER, EVENTS, 2, RESULT);
  CHECK_EQUAL(*(int *)at(guest, RESULT), 2);

  wzc_value values[1] = {{.i32 = file}};
  wzc_instance *instance = every_call_instance(guest);
  FAIL_EACH({
    wzc_status status = wzc_call(instance, WZC_NAME("fd_close"), "(i32) -> i32", values, values);
    error = status == WZC_ERROR_OUT_OF_MEMORY ? WASI_NOMEM : status;
  });
}
