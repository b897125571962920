/* The untrusted half of the server: the network loop and all parsing of HTTP. It has one
 * descriptor, the listener, and asks the host for each file by name. */

#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define IMPORT(name) __attribute__((import_module("files"), import_name(name)))

/* Makes the file with this name the current one. Returns its size, or -1. */
IMPORT("select") long long files_select(const char *name, size_t length);
/* Reads on in the current file. Returns a count, which is 0 at its end. */
IMPORT("read") int files_read(char *buffer, size_t capacity);

enum { PATIENCE_MS = 5000 };

static int is_ready(int client, short events) {
  return poll(&(struct pollfd){client, events, 0}, 1, PATIENCE_MS) == 1;
}

static int send_all(int client, const char *bytes, size_t length) {
  while (length > 0 && is_ready(client, POLLOUT)) {
    ssize_t sent = send(client, bytes, length, 0);
    if (sent <= 0) break;
    bytes += sent, length -= sent;
  }
  return length == 0;
}

static int send_head(int client, const char *status, long long size) {
  char head[128];
  int length = snprintf(head, sizeof head,
                        "HTTP/1.1 %s\r\nContent-Length: %lld\r\nConnection: close\r\n\r\n", status, size);
  return send_all(client, head, length);
}

/* Reads up to the empty line that ends a request's head. */
static int read_head(int client, char *head, size_t capacity) {
  for (size_t length = 0; length + 1 < capacity && is_ready(client, POLLIN);) {
    ssize_t received = recv(client, head + length, capacity - 1 - length, 0);
    if (received <= 0) break;
    head[length += received] = '\0';
    if (strstr(head, "\r\n\r\n")) return 1;
  }
  return 0;
}

static void send_file(int client, const char *name) {
  static char chunk[64 << 10];
  long long size = files_select(name, strlen(name));
  int connected = send_head(client, size < 0 ? "404 Not Found" : "200 OK", size < 0 ? 0 : size);
  for (int length; connected && size > 0 && (length = files_read(chunk, sizeof chunk)) > 0;)
    connected = send_all(client, chunk, length);
}

static void answer(int client) {
  char head[8 << 10], method[8], target[256];
  if (!read_head(client, head, sizeof head) || sscanf(head, "%7s %255s", method, target) != 2 ||
      target[0] != '/') {
    send_head(client, "400 Bad Request", 0);
  } else if (strcmp(method, "GET") != 0) {
    send_head(client, "501 Not Implemented", 0);
  } else if (strcmp(target, "/crash") == 0) {
    *(volatile char *)-1 = 0; /* stands for a bug in a parser */
  } else {
    target[strcspn(target, "?")] = '\0';
    send_file(client, target[1] ? target + 1 : "index.html");
  }
}

/* Serves one client after another. Returns only if the listener fails, with that errno. */
__attribute__((export_name("serve"))) int serve(int listener) {
  for (;;) {
    struct sockaddr_storage peer;
    socklen_t peer_size = sizeof peer;
    int client = accept4(listener, (struct sockaddr *)&peer, &peer_size, SOCK_NONBLOCK);
    if (client >= 0) {
      answer(client);
      close(client);
    } else if (errno != ECONNABORTED) {
      return errno;
    }
  }
}
