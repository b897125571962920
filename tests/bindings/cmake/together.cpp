// Three sandboxed builds of a library and its native build, each with its own state.

extern "C" {
#include "counter.h"
}

#include <third.wzc.h>

#include <first.wzc.hpp>
#include <second.wzc.hpp>

int main() {
  wzc::guest::first::sandbox first;
  wzc::guest::second::sandbox second;
  third *plain;
  if (third_new(nullptr, nullptr, &plain) != WZC_OK) return 1;
  for (int round = 0; round < 2; round++) {
    std::printf("%d %d %d %d;", first.count().unchecked(), second.count().unchecked(),
                third_count_unchecked(plain), count());
  }
  third_delete(plain);
#undef COUNTER_SUM
  return first.COUNTER_SUM(2, 3).unchecked() != 5;
}
