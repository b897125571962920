// Under `ulimit -v` an instance fails with an error that names the cause, and the host goes on.
// guest: ../../cases/tiny_memory.wat
// run: (ulimit -v 1000000 && ./host) && (ulimit -v 14000000 && ./host)
// stdout: 0 instances
// stdout: 3 instances

#include "support.h"
#include "tiny_memory.wzc.h"

int main(void) {
  tiny_memory *guest;
  wzc_status status;
  int count = 0;
  while ((status = tiny_memory_new(NULL, NULL, &guest)) == WZC_OK && ++count < 100)
    CHECK_RESULT(90, tiny_memory_run, guest);
  CHECK_ERROR(status, WZC_ERROR_OUT_OF_MEMORY, "ulimit -v");
  void *volatile bytes = malloc(100 * MIB);
  CHECK(bytes);
  printf("%d instances\n", count);
}
