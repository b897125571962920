// Runs over the shelf as a guest, and in a process.

#include <shelf.wzc.hpp>

#include "../check.h"

namespace s = wzc::guest::shelf;

int main() {
  s::sandbox lib;
  wzc_spin_set(lib.instance(), 0);
  auto book = lib.alloc<s::book>();
  auto title = lib.copy(s::SHELF_NAME);
  book->title = title;
  book->printed = 1900;
  auto reader = lib.callback<s::reader>([](auto given, auto page) { return given->printed + page; });
  CHECK(lib.shelf_read(lib.shelf_open(), book, reader).unchecked() == 2000);
  CHECK(lib.try_shelf_collapse().status() == WZC_TRAP_UNREACHABLE);
}
