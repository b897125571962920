// The host can learn a trap's kind, the offset that faulted, and the guest's frames.
// guest: frames.wat
// output: out of bounds memory access
// output: read_field
// output: parse_header
// output: decode

#include "check.h"
#include "frames.wzc.h"

static void look(frames *guest) { (void)guest; }

static void check_frame(wzc_instance *instance, size_t index, const char *expected) {
  size_t length;
  uint32_t offset;
  const char *name = wzc_trap_frame(instance, index, &length, &offset);
  CHECK(name && length == strlen(expected) && memcmp(name, expected, length) == 0);
  CHECK(offset > 0);
}

int main(void) {
  frames *guest;
  int32_t result;
  uint64_t offset;
  char text[1000], cut[8];
  CHECK_OK(frames_new(NULL, &(frames_imports){look}, &guest));
  wzc_instance *instance = frames_instance(guest);

  CHECK_STATUS(frames_decode(guest, 0x12345670, &result), WZC_TRAP_OUT_OF_BOUNDS);
  CHECK(wzc_trap_offset(instance, &offset));
  CHECK_EQUAL(offset, 0x12345678);
  check_frame(instance, 0, "read_field");
  check_frame(instance, 1, "parse_header");
  check_frame(instance, 2, "decode");
  CHECK(!wzc_trap_frame(instance, wzc_trap_frame_count(instance), NULL, NULL));

  size_t length = wzc_trap_describe(instance, text, sizeof text);
  CHECK_EQUAL(strlen(text), length);
  CHECK_EQUAL(wzc_trap_describe(instance, NULL, 0), length);
  CHECK_EQUAL(wzc_trap_describe(instance, cut, sizeof cut), length);
  CHECK(strlen(cut) == 7 && memcmp(cut, text, 7) == 0);
  puts(text);

  wzc_clear_trap(instance);
  CHECK(!wzc_trap_offset(instance, &offset));
  CHECK_EQUAL(wzc_trap_frame_count(instance), 0);
  CHECK_EQUAL(wzc_trap_describe(instance, text, sizeof text), 0);
}
