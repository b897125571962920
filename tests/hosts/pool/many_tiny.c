// Tens of thousands of small instances live at once.
// guest: ../../cases/tiny_memory.wat

#include "ceiling.h"
#include "tiny_memory.wzc.h"

static wzc_status create(wzc_instance **out) {
  tiny_memory *guest;
  wzc_status status = tiny_memory_new(NULL, NULL, &guest);
  *out = tiny_memory_instance(guest);
  return status;
}

static void use(wzc_instance *instance) {
  CHECK_RESULT(90, tiny_memory_run, (tiny_memory *)instance);
}

int main(void) { check_the_ceiling(create, use); }
