#include <check.h>
#include <park.typed.h>

int main(void) {
  park *lib;
  int32_t result;
  char text[512];
  CHECK_STATUS(park_new(NULL, NULL, &lib), WZC_OK);
  CHECK_STATUS(park_plain_typed(lib, 1, &result), WZC_TRAP_UNCAUGHT_EXCEPTION);
  wzc_clear_trap(park_instance(lib));
  CHECK_STATUS(wzc_park_exception_text(lib, text, sizeof text), WZC_OK);
  CHECK_CONTAINS(text, "the gate");
  park_delete(lib);
}
