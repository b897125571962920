// gdb stops at a guest's fault, names its frames, and finds the host's below them.
// needs: gdb
// guest: frames.wat
// run: gdb -nx -batch -ex run -ex backtrace -ex continue ./host
// output: SIGSEGV
// output: #0
// output: read_field
// output: parse_header
// output: decode
// output: in main
// output: exited normally

#include "check.h"
#include "frames.wzc.h"

static void look(frames *guest) { (void)guest; }

int main(void) {
  frames *guest;
  int32_t result;
  CHECK_OK(frames_new(NULL, &(frames_imports){look}, &guest));
  CHECK_STATUS(frames_decode(guest, 1 << 20, &result), WZC_TRAP_OUT_OF_BOUNDS);
}
