/* Makes WASI calls through ../../wasi/every_call.wat. */

#include "check.h"
#include "every_call.wzc.h"
#include <wzc_wasi.h>

enum { RESULT = 0, IOVEC = 64, BUFFER = 1024 };
enum { WASI_BADF = 8, WASI_FBIG = 22, WASI_MFILE = 33, WASI_NOSPC = 51 };
enum { WASI_PERM = 63, WASI_PIPE = 64, WASI_ROFS = 69 };

static inline every_call *instantiate(wzc_wasi_config *config) {
  every_call *guest;
  wzc_options options = WZC_OPTIONS_INIT;
  options.wasi = config;
  CHECK_OK(every_call_new(&options, NULL, &guest));
  return guest;
}

static inline void *at(every_call *guest, uint32_t address) {
  return wzc_memory(every_call_instance(guest), address, 256);
}

/* These return the call's result, or its error negated. */

static inline int guest_write(every_call *guest, int fd, const char *text) {
  int32_t error;
  memcpy(at(guest, IOVEC), (uint32_t[]){BUFFER, strlen(text)}, 8);
  strcpy(at(guest, BUFFER), text);
  CHECK_OK(every_call_fd_write(guest, fd, IOVEC, 1, RESULT, &error));
  return error ? -error : *(int *)at(guest, RESULT);
}

static inline int guest_create(every_call *guest, int directory, const char *name) {
  int32_t error;
  strcpy(at(guest, BUFFER), name);
  CHECK_OK(every_call_path_open(guest, directory, 0, BUFFER, strlen(name), 1, -1, 0, 0, RESULT, &error));
  return error ? -error : *(int *)at(guest, RESULT);
}
