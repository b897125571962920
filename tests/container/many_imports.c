// A file chooses how many imports it has, so their list must not go on the host's stack.

#include "many.wzc.h"
#include "support.h"

static int32_t seven(many *caller) {
  (void)caller;
  return 7;
}

static void *create_and_call(void *unused) {
  many *guest;
  CHECK_OK(many_new(NULL, &(many_imports){seven}, &guest));
  CHECK_EQUAL(many_last_unchecked(guest), 7);
  many_delete(guest);
  return unused;
}

int main(void) { run_on_thread(128 * KIB, create_and_call, NULL); }
