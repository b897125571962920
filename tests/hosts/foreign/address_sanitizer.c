// AddressSanitizer sees no error or leak in guests' traps, and still reports the host's own crash.
// guest: ../probe.wat
// guest: ../../cases/trap_in_foreign_host.wat
// flags: -fsanitize=address,undefined -fno-sanitize=null -fno-sanitize-recover=all
// run: export ASAN_OPTIONS=detect_stack_use_after_return=1; ./host && ! ./host crash
// output: survived
// output: survived
// output: AddressSanitizer: SEGV on unknown address

#include "many_traps.h"

static void *on_a_thread(void *unused) {
  many_traps();
  return unused;
}

int main(int count, char **arguments) {
  many_traps();
  run_on_thread(256 * KIB, on_a_thread, NULL);
  puts("survived");
  fflush(stdout);
  if (count > 1) *(volatile char *)arguments[count] = 1;
}
