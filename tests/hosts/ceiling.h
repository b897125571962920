/* Fills the process with instances, and checks that the host is alive and well at the ceiling. */

#include <sys/mman.h>

#include "support.h"

enum { AT_LEAST = 30000, AT_MOST = 40000 };

static void *do_nothing(void *unused) { return unused; }

static void check_the_ceiling(wzc_status (*create)(wzc_instance **), void (*use)(wzc_instance *)) {
  static wzc_instance *instances[AT_MOST];
  wzc_status status = WZC_OK;
  int count = 0;
  while (count < AT_MOST && (status = create(&instances[count])) == WZC_OK) count++;
  printf("%d instances, then: %s\n", count, wzc_last_error());
  CHECK(count >= AT_LEAST);
  CHECK_STATUS(status, WZC_ERROR_OUT_OF_MEMORY);

  for (int n = 0; n < count; n += short_or_long(50, 1)) use(instances[n]);
  usage full = current_usage();
  printf("%ld mappings, %ld MiB resident\n", full.mappings, full.resident_kib / KIB);

  /* Neighbours with different rights stay separate mappings. */
  for (int n = 0; n < 200; n++)
    CHECK(mmap(NULL, MIB, n % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
          MAP_FAILED);
  char *volatile bytes = malloc(1024 * MIB);
  CHECK(bytes);
  run_on_thread(8 * MIB, do_nothing, NULL);

  wzc_instance_delete(instances[0]);
  CHECK_OK(create(&instances[0]));
  use(instances[0]);
  while (count--) wzc_instance_delete(instances[count]);
}
