// An interrupt ends a long fd_allocate, and one that cannot fit takes no space.
// guest: ../../wasi/every_call.wat

#include "probe.h"
#include "support.h"
#include <fcntl.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/stat.h>

static every_call *guest;

static void interrupt(int signal) {
  (void)signal;
  wzc_interrupt(every_call_instance(guest));
}

static off_t size_of_file(void) {
  struct stat status;
  CHECK(stat("file", &status) == 0);
  return status.st_size;
}

int main(void) {
  wzc_wasi_config *config;
  CHECK_OK(wzc_wasi_config_new(&config));
  CHECK_OK(wzc_wasi_grant_dir(config, ".", "/", WZC_WASI_READ_WRITE));
  guest = instantiate(config);
  int file = guest_create(guest, 3, "file");
  CHECK_RESULT(0, every_call_fd_allocate, guest, file, 5, 3 * MIB + 2);
  CHECK_EQUAL(size_of_file(), 3 * MIB + 7);

  /* The kernel raises SIGIO at the end of the first system call that changes the file. */
  int changes = inotify_init();
  signal(SIGIO, interrupt);
  CHECK(inotify_add_watch(changes, "file", IN_MODIFY) >= 0);
  CHECK(fcntl(changes, F_SETOWN, getpid()) == 0 && fcntl(changes, F_SETFL, O_ASYNC) == 0);

  int32_t error;
  CHECK_OK(every_call_fd_allocate(guest, file, 0, 1ll << 60, &error));
  CHECK(error == WASI_NOSPC || error == WASI_FBIG);
  CHECK_STATUS(every_call_fd_allocate(guest, file, 0, 64 * MIB, &error), WZC_TRAP_INTERRUPTED);
  CHECK(size_of_file() < 64 * MIB);
}
