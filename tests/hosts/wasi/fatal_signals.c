// A write that would raise SIGPIPE or SIGXFSZ only fails, and leaves the host's signals as they were.
// guest: ../../wasi/every_call.wat

#include "probe.h"
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void) {
  int pipe_ends[2], socket_ends[2];
  CHECK(pipe(pipe_ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends) == 0);
  close(pipe_ends[0]);
  close(socket_ends[0]);
  signal(SIGPIPE, SIG_DFL);
  signal(SIGXFSZ, SIG_DFL);

  wzc_wasi_config *config;
  CHECK_OK(wzc_wasi_config_new(&config));
  CHECK_OK(wzc_wasi_pass_fd(config, 1, pipe_ends[1]));
  CHECK_OK(wzc_wasi_pass_fd(config, 2, socket_ends[1]));
  CHECK_OK(wzc_wasi_grant_dir(config, ".", "/", WZC_WASI_READ_WRITE));
  every_call *guest = instantiate(config);
  CHECK_EQUAL(guest_write(guest, 1, "x"), -WASI_PIPE);
  CHECK_EQUAL(guest_write(guest, 2, "x"), -WASI_PIPE);

  int32_t error;
  int file = guest_create(guest, 3, "limited");
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, 4}) == 0);
  CHECK_EQUAL(guest_write(guest, file, "too long"), 4);
  CHECK_EQUAL(guest_write(guest, file, "x"), -WASI_FBIG);
  CHECK_OK(every_call_fd_filestat_set_size(guest, file, 100, &error));
  CHECK_EQUAL(error, WASI_FBIG);

  sigset_t set;
  CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0 && !sigismember(&set, SIGPIPE));
  CHECK(signal(SIGPIPE, SIG_DFL) == SIG_DFL);

  /* One that the host itself has pending is still there afterwards. */
  sigaddset(&set, SIGPIPE);
  CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0 && raise(SIGPIPE) == 0);
  CHECK_EQUAL(guest_write(guest, 1, "x"), -WASI_PIPE);
  CHECK(sigpending(&set) == 0 && sigismember(&set, SIGPIPE));
}
