/* A web server whose network code runs in a sandbox: server FOLDER [PORT]
 *
 * The host binds the port and passes the listener in. It keeps the files: the guest can read
 * those directly in FOLDER, through two imports, and can open nothing itself. */

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wzc_wasi.h>

#include "http.wzc.h"

enum { GUEST_LISTENER = 3 };

typedef struct {
  int folder, current;
} files;

static http *sandbox;
static volatile sig_atomic_t stopping;

static void check(wzc_status status) {
  if (status == WZC_OK) return;
  fprintf(stderr, "server: %s\n", wzc_last_error());
  exit(1);
}

static int check_system(int result, const char *action) {
  if (result >= 0) return result;
  perror(action);
  exit(1);
}

static int64_t files_select(http *guest, int32_t address, int32_t length) {
  files *site = wzc_user_data(http_instance(guest));
  if (site->current >= 0) close(site->current);
  site->current = -1;

  /* The name is the guest's: copy it, then check the copy. */
  char name[NAME_MAX + 1] = {0};
  const char *source = wzc_memory(http_instance(guest), (uint32_t)address, (uint32_t)length);
  if (!source || (uint32_t)length > NAME_MAX) return -1;
  memcpy(name, source, length);
  if (name[0] == '.' || strchr(name, '/')) return -1;

  struct stat status;
  int file = openat(site->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return -1;
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(file);
    return -1;
  }
  site->current = file;
  return status.st_size;
}

static int32_t files_read(http *guest, int32_t address, int32_t capacity) {
  files *site = wzc_user_data(http_instance(guest));
  char *buffer = wzc_memory(http_instance(guest), (uint32_t)address, (uint32_t)capacity);
  return buffer ? read(site->current, buffer, (uint32_t)capacity) : -1;
}

static int listen_on(uint16_t port) {
  struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  socklen_t size = sizeof address;
  int listener = check_system(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  check_system(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), "setsockopt");
  check_system(bind(listener, (struct sockaddr *)&address, size), "bind");
  check_system(listen(listener, SOMAXCONN), "listen");
  check_system(getsockname(listener, (struct sockaddr *)&address, &size), "getsockname");
  printf("serving on http://127.0.0.1:%d\n", ntohs(address.sin_port));
  fflush(stdout);
  return listener;
}

/* The listener, one client at a time, and only the calls that serving takes. */
static wzc_wasi_config *kernel_context(int listener) {
  const char *calls[] = {"sock_accept", "sock_recv", "sock_send", "poll_oneoff", "fd_close"};
  wzc_wasi_config *config;
  check(wzc_wasi_config_new(&config));
  check(wzc_wasi_pass_fd(config, GUEST_LISTENER, listener));
  check(wzc_wasi_set_max_fds(config, 2));
  check(wzc_wasi_set_default_policy(config, WZC_WASI_TRAP));
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
    check(wzc_wasi_set_policy(config, calls[i], WZC_WASI_ALLOW));
  return config;
}

static void stop(int signal) {
  (void)signal;
  stopping = 1;
  wzc_interrupt(http_instance(sandbox));
}

static int serve(void) {
  while (!stopping) {
    int32_t error;
    wzc_status status = http_serve(sandbox, GUEST_LISTENER, &error);
    if (status == WZC_OK) {
      fprintf(stderr, "server: the guest gave up with WASI error %d\n", error);
      return 1;
    }
    if (status != WZC_TRAP_INTERRUPTED) fprintf(stderr, "trap: %s\n", wzc_status_text(status));
    /* This drops the client that caused the trap. Those that are waiting lose nothing. */
    check(wzc_reset(http_instance(sandbox)));
  }
  return 0;
}

int main(int count, char **arguments) {
  char *rest = "";
  long port = count == 3 ? strtol(arguments[2], &rest, 10) : 0;
  if (count < 2 || count > 3 || *rest || port < 0 || port > UINT16_MAX) {
    fputs("usage: server FOLDER [PORT]\n", stderr);
    return 2;
  }
  files site = {check_system(open(arguments[1], O_DIRECTORY | O_CLOEXEC), arguments[1]), -1};
  wzc_wasi_config *config = kernel_context(listen_on(port));

  wzc_options options = WZC_OPTIONS_INIT;
  options.max_memory = 32 << 20;
  options.user_data = &site;
  options.wasi = config;
  http_imports imports = {.files_select = files_select, .files_read = files_read};
  check(http_new(&options, &imports, &sandbox));
  wzc_wasi_config_delete(config);

  signal(SIGINT, stop);
  signal(SIGTERM, stop);
  int status = serve();
  signal(SIGINT, SIG_IGN);
  signal(SIGTERM, SIG_IGN);
  http_delete(sandbox);
  return status;
}
