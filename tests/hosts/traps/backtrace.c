// backtrace() in a callback goes through the guest's frames and on into the host's.
// guest: frames.wat
// flags: -rdynamic
// output: host(look+
// output: frames.so(
// output: frames.so(
// output: frames.so(
// output: host(main+

#include <execinfo.h>

#include "check.h"
#include "frames.wzc.h"

void look(frames *guest) {
  void *addresses[32];
  (void)guest;
  backtrace_symbols_fd(addresses, backtrace(addresses, 32), 1);
}

int main(void) {
  frames *guest;
  CHECK_OK(frames_new(NULL, &(frames_imports){look}, &guest));
  CHECK_RESULT(2, frames_decode, guest, 0);
}
