// Guests run, trap and are interrupted on registered fibers, and may be suspended in a callback.
// guest: ../probe.wat

#include <sys/mman.h>
#include <ucontext.h>

#include "probe.h"

enum { STACK = 64 * KIB, GUARD = 4 * KIB };

typedef struct {
  ucontext_t context;
  char *stack;
  wzc_fiber *registration;
  int finished;
} fiber;

static ucontext_t scheduler;
static fiber fibers[2], *running;

static void resume(fiber *next) {
  running = next;
  CHECK(swapcontext(&scheduler, &next->context) == 0);
}

static int32_t yield(probe *guest, int32_t value) {
  CHECK(swapcontext(&running->context, &scheduler) == 0);
  return echo(guest, value);
}

static void prepare(fiber *self, void (*body)(void)) {
  getcontext(&self->context);
  self->context.uc_stack = (stack_t){.ss_sp = self->stack, .ss_size = STACK};
  self->context.uc_link = &scheduler;
  self->finished = 0;
  makecontext(&self->context, body, 0);
}

static void work(void) {
  probe *guest = new_probe_with(NULL, yield);
  CHECK_RESULT(7, probe_call_host, guest, 7);
  check_each_kind_of_trap(guest);
  check_interrupt(guest);
  CHECK_TRAP(guest, probe_recurse_calling(guest), WZC_TRAP_STACK_EXHAUSTED);
  probe_delete(guest);
  running->finished = 1;
}

static void recurse_unregistered(void) {
  probe *guest = new_probe();
  CHECK_STATUS(probe_recurse(guest), WZC_TRAP_STACK_EXHAUSTED);
  CHECK_EQUAL(counter_of(guest), 0);
  running->finished = 1;
}

int main(void) {
  for (fiber *self = fibers; self < fibers + 2; self++) {
    char *range = mmap(NULL, GUARD + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    self->stack = range + GUARD;
    CHECK(mprotect(self->stack, STACK, PROT_READ | PROT_WRITE) == 0);
    CHECK_OK(wzc_fiber_new(self->stack, STACK, &self->registration));
    prepare(self, work);
  }

  probe *on_the_thread = new_probe();
  while (!fibers[0].finished || !fibers[1].finished) {
    for (int n = 0; n < 2; n++)
      if (!fibers[n].finished) resume(&fibers[n]);
    CHECK_RESULT(3, probe_call_host, on_the_thread, 3);
  }

  wzc_fiber_delete(fibers[0].registration);
  prepare(&fibers[0], recurse_unregistered);
  resume(&fibers[0]);
  CHECK(fibers[0].finished);
}
