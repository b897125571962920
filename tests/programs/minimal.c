// The least that a host does. With -DNO_RUNTIME it is the baseline for what the runtime adds.
// guest: ../cases/tiny_memory.wat
// flags: -s

#include "tiny_memory.wzc.h"

int main(void) {
#ifndef NO_RUNTIME
  tiny_memory *guest;
  int32_t result;
  if (tiny_memory_new(NULL, NULL, &guest) || tiny_memory_run(guest, &result)) return 1;
  tiny_memory_delete(guest);
  return result != 90;
#endif
}
