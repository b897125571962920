// Each part of a config reaches the guest, and outlives the config.
// guest: ../../wasi/every_call.wat
// stdout: inherited

#include "probe.h"
#include <errno.h>
#include <unistd.h>

static int keep(void *data, const char *bytes, size_t length) {
  if (strlen(data) + length > 8) return ENOSPC;
  strncat(data, bytes, length);
  return 0;
}

static void bad_arguments(wzc_wasi_config *config) {
  CHECK_ERROR(wzc_wasi_set_policy(config, "fork", WZC_WASI_FAIL), WZC_ERROR_INVALID_ARGUMENT, "fork");
  CHECK_ERROR(wzc_wasi_set_default_policy(config, 9), WZC_ERROR_INVALID_ARGUMENT, "policy");
  CHECK_ERROR(wzc_wasi_grant_dir(config, "absent", "/", WZC_WASI_READ_ONLY), WZC_ERROR_SYSTEM, "absent");
  CHECK_ERROR(wzc_wasi_grant_dir(config, ".", "/", 9), WZC_ERROR_INVALID_ARGUMENT, "access");
  CHECK_ERROR(wzc_wasi_pass_fd(config, 9, -1), WZC_ERROR_SYSTEM, "-1");
  CHECK_STATUS(wzc_wasi_capture(config, 1, NULL, NULL), WZC_ERROR_INVALID_ARGUMENT);
  CHECK_STATUS(wzc_wasi_add_arg(config, NULL), WZC_ERROR_INVALID_ARGUMENT);
  CHECK_STATUS(wzc_wasi_add_arg(NULL, ""), WZC_ERROR_INVALID_ARGUMENT);
}

static void descriptors(every_call *guest) {
  wzc_instance *instance = every_call_instance(guest);
  int ends[2], copy;
  uint32_t fd;
  char text[8] = {0};
  CHECK(pipe(ends) == 0);
  CHECK_OK(wzc_wasi_insert_fd(instance, ends[1], &fd));
  CHECK_STATUS(wzc_wasi_insert_fd(instance, ends[1], &(uint32_t){0}), WZC_ERROR_LIMIT);
  CHECK_EQUAL(guest_create(guest, 3, "new"), -WASI_MFILE);
  close(ends[1]);
  CHECK_EQUAL(guest_write(guest, fd, "in"), 2);
  CHECK_OK(wzc_wasi_duplicate_fd(instance, fd, &copy));
  CHECK_OK(wzc_wasi_close_fd(instance, fd));
  CHECK_EQUAL(guest_write(guest, fd, "x"), -WASI_BADF);
  CHECK(write(copy, " out", 4) == 4 && close(copy) == 0);
  CHECK(read(ends[0], text, 7) == 6 && read(ends[0], text, 1) == 0);
  CHECK_CONTAINS(text, "in out");
  CHECK_ERROR(wzc_wasi_duplicate_fd(instance, 2, &copy), WZC_ERROR_INVALID_ARGUMENT, "callback");
}

int main(void) {
  char captured[16] = "";
  wzc_wasi_config *config;
  CHECK_OK(wzc_wasi_config_new(&config));
  CHECK_OK(wzc_wasi_add_arg(config, "name"));
  CHECK_OK(wzc_wasi_set_env(config, "KEY", "earlier"));
  CHECK_OK(wzc_wasi_set_env(config, "KEY", "value"));
  CHECK_OK(wzc_wasi_inherit_stdio(config));
  CHECK_OK(wzc_wasi_pass_fd(config, 0, 1));
  CHECK_OK(wzc_wasi_capture(config, 2, keep, captured));
  CHECK_OK(wzc_wasi_grant_dir(config, ".", "/rw", WZC_WASI_READ_WRITE));
  CHECK_OK(wzc_wasi_grant_dir(config, ".", "/ro", WZC_WASI_READ_ONLY));
  CHECK_OK(wzc_wasi_set_max_fds(config, 6));
  CHECK_OK(wzc_wasi_set_policy(config, "random_get", WZC_WASI_FAIL));
  CHECK_OK(wzc_wasi_set_policy(config, "sched_yield", WZC_WASI_TRAP));
  bad_arguments(config);
  every_call *guest = instantiate(config);
  CHECK_OK(wzc_wasi_set_default_policy(config, WZC_WASI_TRAP));
  wzc_wasi_config_delete(config);

  int32_t error;
  CHECK_OK(every_call_args_get(guest, RESULT, BUFFER, &error));
  CHECK_CONTAINS((char *)at(guest, BUFFER), "name");
  CHECK_OK(every_call_environ_get(guest, RESULT, BUFFER, &error));
  CHECK_CONTAINS((char *)at(guest, BUFFER), "KEY=value");
  CHECK_EQUAL(guest_write(guest, 1, "inher"), 5);
  CHECK_EQUAL(guest_write(guest, 0, "ited\n"), 5);
  CHECK_EQUAL(guest_write(guest, 2, "kept"), 4);
  CHECK_EQUAL(guest_write(guest, 2, "too much"), -WASI_NOSPC);
  CHECK_CONTAINS(captured, "kept");
  descriptors(guest);
  CHECK_EQUAL(guest_create(guest, 4, "new"), -WASI_ROFS);
  CHECK_EQUAL(guest_create(guest, 3, "new"), 5);
  CHECK_OK(every_call_random_get(guest, BUFFER, 1, &error));
  CHECK_EQUAL(error, WASI_PERM);
  CHECK_STATUS(every_call_sched_yield(guest, &error), WZC_TRAP_DENIED);
  every_call_delete(guest);
}
