// Built with -fno-exceptions, and beside the library's real header, whose macros must survive.

#include <check.h>

#include "shapes.h"

#include <shapes.wzc.hpp>

namespace s = wzc::guest::shapes;

static_assert(SHAPES_TWICE == 6);

int main() {
  auto created = s::sandbox::try_create();
  CHECK_OK(created.status());
  s::sandbox lib = std::move(created).value();
  auto shape = lib.try_alloc<s::shape>().value();
  CHECK_STATUS(lib.try_alloc<s::shape>(SIZE_MAX).status(), WZC_ERROR_OUT_OF_MEMORY);
  CHECK_OK(shape->area.try_write(7).status());
  CHECK_EQUAL(shape->area.try_in_range(0, 7).value(), 7);
  CHECK_STATUS(shape->area.try_one_of(8).status(), WZC_ERROR_INVALID_ARGUMENT);
  CHECK_STATUS(shape->next.read()->area.try_read().status(), WZC_TRAP_OUT_OF_BOUNDS);

  auto visit = lib.try_callback<s::visitor>([&](auto...) { return lib.raise(), 0; }).value();
  shape->visit = visit;
  CHECK_STATUS(lib.try_shape_visit(shape).status(), WZC_TRAP_HOST);
  fputs("now the plain form\n", stderr);
  lib.shape_size();
}
