// Listing a directory takes little of the host's heap however long it is, and old cookies work.
// guest: ../../wasi/every_call.wat

#include "probe.h"
#include "support.h"
#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>

enum { FILES = 40000 };

typedef struct {
  uint64_t next, inode;
  uint32_t name_length, type;
  char name[8];
} entry;

static entry entry_at(every_call *guest, uint64_t cookie) {
  entry found = {0};
  CHECK_RESULT(0, every_call_fd_readdir, guest, 3, BUFFER, sizeof found, cookie, RESULT);
  memcpy(&found, at(guest, BUFFER), *(uint32_t *)at(guest, RESULT));
  memset(found.name + found.name_length, 0, sizeof found.name - found.name_length);
  return found;
}

static size_t heap_in_use(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

int main(void) {
  CHECK(mkdir("many", 0700) == 0 && creat("original", 0600) >= 0);
  for (int number = 0; number < FILES; number++) {
    char name[32];
    snprintf(name, sizeof name, "many/%d", number);
    CHECK(link("original", name) == 0);
  }
  wzc_wasi_config *config;
  CHECK_OK(wzc_wasi_config_new(&config));
  CHECK_OK(wzc_wasi_grant_dir(config, "many", "/", WZC_WASI_READ_ONLY));
  every_call *guest = instantiate(config);

  entry early = entry_at(guest, 5);
  size_t before = heap_in_use();
  entry last = entry_at(guest, FILES + 1);
  CHECK(heap_in_use() < before + 200 * KIB);
  CHECK_EQUAL(last.next, FILES + 2);
  CHECK_EQUAL(entry_at(guest, FILES + 2).next, 0);
  CHECK(strcmp(entry_at(guest, FILES + 1).name, last.name) == 0);
  CHECK(strcmp(entry_at(guest, 5).name, early.name) == 0);
}
