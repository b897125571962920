// A linked guest whose functions have the names of libc's neither replaces those nor calls them.
// guest: ../../cases/libc_names.wat
// flags: -fno-builtin -lm

#include <math.h>

#include "check.h"
#include "libc_names.wzc.h"

int main(void) {
  libc_names *guest;
  char bytes[4] = "";
  CHECK_OK(libc_names_new(NULL, NULL, &guest));
  CHECK_RESULT(1169, libc_names_run, guest);
  CHECK(memset(bytes, 'x', 3) == bytes && strcmp(bytes, "xxx") == 0 && floor(7.5) == 7);
}
