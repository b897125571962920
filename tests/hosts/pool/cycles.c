// Eight threads create, call, trap and delete, and the process does not grow.
// guest: ../probe.wat

#include "probe.h"

enum { THREADS = 8 };

static pthread_barrier_t barrier;

static void cycle(long count) {
  while (count--) {
    int32_t result;
    probe *guest = new_probe();
    CHECK_RESULT(0, probe_load, guest, 100);
    CHECK_OK(probe_store(guest, 100, 1));
    CHECK_RESULT(7, probe_call_host, guest, 7);
    if (count % 2)
      CHECK_STATUS(probe_load(guest, PAGE, &result), WZC_TRAP_OUT_OF_BOUNDS);
    else
      CHECK_STATUS(probe_crash(guest), WZC_TRAP_UNREACHABLE);
    probe_delete(guest);
  }
}

static void *work(void *count) {
  for (int phase = 0; phase < 2; phase++) {
    cycle(phase ? *(long *)count / THREADS : 100);
    /* Each thread holds an instance when the usage is read, so the pool is equally full. */
    probe *held = new_probe();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    probe_delete(held);
  }
  return NULL;
}

static usage measure(const char *when) {
  pthread_barrier_wait(&barrier);
  usage now = current_usage();
  printf("%s: %ld KiB resident, %ld mappings, %ld descriptors\n", when, now.resident_kib,
         now.mappings, now.descriptors);
  pthread_barrier_wait(&barrier);
  return now;
}

int main(void) {
  long count = short_or_long(40000, 1000000);
  pthread_barrier_init(&barrier, NULL, THREADS + 1);
  for (int n = 0; n < THREADS; n++) start_thread(work, &count);
  printf("%ld cycles\n", count);
  usage before = measure("before"), after = measure("after");
  CHECK(after.resident_kib <= before.resident_kib + 512);
  CHECK(after.mappings <= before.mappings + 8);
  CHECK_EQUAL(after.descriptors, before.descriptors);
}
