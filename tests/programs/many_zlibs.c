// 30,000 instances of zlib live at once, and compute.

#include "ceiling.h"
#include "zlib.wzc.h"

static wzc_status create(wzc_instance **out) {
  zlib *guest;
  wzc_status status = zlib_new(NULL, NULL, &guest);
  *out = zlib_instance(guest);
  return status;
}

/* The checksum needs a table in zlib's initial memory, and malloc makes the memory grow. */
static void use(wzc_instance *instance) {
  zlib *guest = (zlib *)instance;
  int32_t buffer;
  CHECK_OK(zlib_malloc(guest, 9, &buffer));
  CHECK(buffer != 0);
  memcpy(wzc_memory(instance, (uint32_t)buffer, 9), "123456789", 9);
  CHECK_RESULT((int32_t)0xcbf43926, zlib_crc32, guest, 0, buffer, 9);
}

int main(void) { check_the_ceiling(create, use); }
