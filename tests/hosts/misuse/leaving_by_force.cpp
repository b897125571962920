// After a longjmp or an exception across guest frames, the instance is busy until it is abandoned.
// guest: ../probe.wat

#include <csetjmp>
#include <stdexcept>

#include "probe.h"

static std::jmp_buf outside;

static int32_t jump(probe *, int32_t) { std::longjmp(outside, 1); }
static int32_t throw_error(probe *, int32_t) { throw std::runtime_error("from a callback"); }

static void recover(probe *guest) {
  wzc_instance *instance = probe_instance(guest);
  CHECK_STATUS(wzc_reset(instance), WZC_ERROR_BUSY);
  check_each_kind_of_trap(new_probe());

  wzc_abandon(instance);
  CHECK(wzc_is_trap(wzc_trap_status(instance)));
  CHECK_OK(wzc_reset(instance));
  check_each_kind_of_trap(guest);
  check_interrupt(guest);
}

template <typename Call>
static void check_caught(probe *guest, Call call) {
  try {
    call();
    FAIL("the exception was lost");
  } catch (const std::runtime_error &) {
    recover(guest);
  }
}

int main() {
  static probe *guest = new_probe_with(nullptr, jump);
  if (setjmp(outside) == 0) {
    probe_call_host_unchecked(guest, 0);
    FAIL("the jump was lost");
  }
  recover(guest);

  guest = new_probe_with(nullptr, throw_error);
  check_caught(guest, [] { probe_call_host_unchecked(guest, 0); });

  wzc_callback callback;
  CHECK_OK(wzc_callback_add(probe_instance(guest), "(i32) -> i32", WZC_FUNCTION(throw_error),
                            nullptr, &callback));
  check_caught(guest, [&] { probe_call_pointer_unchecked(guest, callback.pointer, 0); });
}
