#include <expect.hpp>
#include <guest.wzc.hpp>

namespace g = wzc::guest::guest;

static_assert(g::Slow == 5 && g::Mode::Fast == 0 && g::Mode_Slow == g::Slow);

int main() {
  g::sandbox lib;
  unsigned seen = 0;
  auto progress = lib.callback<g::fn<void(unsigned)>>([&](auto n) { seen = n.unchecked(); });
  auto stats = lib.alloc<g::Stats>();
  stats->inner->weights[1] = 21;
  stats->progress = progress;
  lib.fill(g::Mode::Slow, stats, nullptr);
  CHECK(stats->word_total.unchecked() == 42 && seen == 42);
  CHECK(stats->mode.unchecked() == g::Slow && lib.LIMIT().unchecked() == 77);
}
