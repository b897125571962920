/* Serves one connection on the listener that is its standard input. The driver sends "hello, world",
 * reads to the end, and closes. This too must print the same for WASI and natively. */

#include "like_native/show.h"
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

int main(void) {
  char text[16] = {0};
  int waiting = 0;
  SHOW(accept(1, NULL, NULL));
  SHOW(recv(1, text, 1, 0));
  SHOW(shutdown(1, SHUT_WR));

  struct sockaddr_storage peer;
  socklen_t peer_size = sizeof peer;
  int client = accept(0, (struct sockaddr *)&peer, &peer_size);
  SHOW(fcntl(0, F_SETFL, O_NONBLOCK));
  SHOW(accept(0, (struct sockaddr *)&peer, &peer_size));

  SHOW(recv(client, text, 12, MSG_PEEK | MSG_WAITALL));
  SHOW(ioctl(client, FIONREAD, &waiting));
  SHOW(waiting);
  SHOW(recv(client, text, 7, MSG_WAITALL));
  SHOW(read(client, text + 7, 8));
  puts(text);
  SHOW(lseek(client, 0, SEEK_SET));

  struct pollfd readable = {client, POLLIN, 0};
  SHOW(poll(&readable, 1, 10));
  SHOW(fcntl(client, F_SETFL, O_NONBLOCK));
  SHOW(recv(client, text, 1, 0));
  SHOW(send(client, "good", 4, 0));
  SHOW(write(client, "bye", 3));
  SHOW(shutdown(client, SHUT_WR));
  SHOW(poll(&readable, 1, -1));
  SHOW(recv(client, text, 1, 0));
  SHOW(close(client));
}
