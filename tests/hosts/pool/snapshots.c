// Forks of a snapshot start warm, share nothing, and go back to it when they are reset.
// guest: ../probe.wat

#include "probe.h"

static wzc_callback callback;

static int32_t twice(probe *guest, int32_t value) { return 2 * echo(guest, value); }

static void check_warm(probe *guest) {
  CHECK_EQUAL(wzc_memory_size(probe_instance(guest)), 4 * PAGE);
  CHECK_RESULT(111, probe_load, guest, 16);
  CHECK_RESULT(222, probe_load, guest, 3 * PAGE);
  CHECK_RESULT(2, probe_count, guest);
  CHECK_RESULT(5, probe_call_host, guest, 5);
  CHECK_RESULT(10, probe_call_pointer, guest, callback.pointer, 5);
}

static void *fork_often(void *snapshot) {
  for (int round = 0; round < 100; round++) {
    wzc_instance *instance;
    wzc_options options = WZC_OPTIONS_INIT;
    options.user_data = &round;
    CHECK_OK(wzc_snapshot_fork(snapshot, &options, &instance));
    CHECK(wzc_user_data(instance) == &round);
    check_warm((probe *)instance);
    CHECK_OK(probe_store((probe *)instance, 3 * PAGE, round));
    wzc_instance_delete(instance);
  }
  return NULL;
}

int main(void) {
  probe *original = new_probe();
  wzc_snapshot *snapshot;
  CHECK_RESULT(1, probe_grow, original, 3);
  CHECK_OK(probe_store(original, 16, 111));
  CHECK_OK(probe_store(original, 3 * PAGE, 222));
  CHECK_RESULT(1, probe_count, original);
  CHECK_OK(wzc_callback_add(probe_instance(original), "(i32) -> i32", WZC_FUNCTION(twice), NULL,
                            &callback));
  CHECK_OK(wzc_snapshot_new(probe_instance(original), &snapshot));
  CHECK_OK(probe_store(original, 16, 0));
  probe_delete(original);

  pthread_t thread = start_thread(fork_often, snapshot);
  fork_often(snapshot);
  pthread_join(thread, NULL);

  wzc_instance *instance;
  wzc_options options = WZC_OPTIONS_INIT;
  options.max_memory = 3 * PAGE;
  CHECK_STATUS(wzc_snapshot_fork(snapshot, &options, &instance), WZC_ERROR_LIMIT);

  CHECK_OK(wzc_snapshot_fork(snapshot, NULL, &instance));
  wzc_snapshot_delete(snapshot);
  probe *guest = (probe *)instance;
  CHECK_RESULT(4, probe_grow, guest, 1);
  CHECK_OK(probe_store(guest, 16, 0));
  check_each_kind_of_trap(guest);
  check_warm(guest);
}
