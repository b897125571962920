// The guest computes in the host's floating-point mode, and leaves it as it was.
// guest: ../../cases/host_fp_state.wat

#include <xmmintrin.h>

#include "check.h"
#include "host_fp_state.wzc.h"

enum { DEFAULT = 0x1f80, FLAGS = 0x3f, DENORMALS_ARE_ZERO = 0x40 };

static host_fp_state *guest;

static void check_mode(unsigned mode, wzc_status status, int32_t expected) {
  int32_t result = 0;
  _mm_setcsr(mode);
  wzc_status actual = host_fp_state_run(guest, &result);
  unsigned after = _mm_getcsr();
  _mm_setcsr(DEFAULT);

  CHECK_STATUS(actual, status);
  CHECK_EQUAL(result, expected);
  CHECK_EQUAL(after & ~FLAGS, mode);
  wzc_clear_trap(host_fp_state_instance(guest));
}

int main(void) {
  CHECK_OK(host_fp_state_new(NULL, NULL, &guest));
  check_mode(DEFAULT, WZC_OK, 15);
  check_mode(DEFAULT | _MM_FLUSH_ZERO_ON, WZC_OK, 15 - 1);
  check_mode(DEFAULT | DENORMALS_ARE_ZERO, WZC_OK, 15 - 2);
  check_mode(DEFAULT | _MM_ROUND_UP, WZC_OK, 15 - 4);
  check_mode(DEFAULT & ~_MM_MASK_DIV_ZERO, WZC_TRAP_FLOATING_POINT, 0);
  check_mode(DEFAULT & ~_MM_MASK_INEXACT, WZC_TRAP_FLOATING_POINT, 0);
  check_mode(0, WZC_TRAP_FLOATING_POINT, 0);
  check_mode(DEFAULT, WZC_OK, 15);
}
