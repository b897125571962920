#include "zoo.hpp"

#include <stdexcept>

int twice(int n) { return 2 * n; }
double twice(double n) { return 2 * n + 0.5; }
int plain(int how) { return zoo::fail(how), how; }

namespace zoo {
inline namespace v2 {

int visitors = 12;
int Animal::alive = 0;

int cube(int n) { return n * n * n; }
int ask(Keeper keeper) { return keeper(Diet::Meat); }
Size grown(Size size, int by) { return {size.width + by, size.height + by}; }
std::string title() { return "zoo"; }

void fail(int how) {
  if (how == 1) throw std::runtime_error("the gate\nis open");
  if (how == 2) throw how;
  try {
    if (how == 3) throw std::length_error("the first");
  } catch (...) {
    try {
      throw std::length_error("the second");
    } catch (...) {
    }
    throw;
  }
}

struct Spider : Animal {
  int legs() const override { return MAX_LEGS; }
};

Animal *Animal::breed(Diet diet) { return diet == Diet::Meat ? new Spider : nullptr; }

Lion::Lion(int given) {
  if (given < 0) throw std::invalid_argument("too light");
  weight = given;
}

Lion::Lion(Lion &&other) : Lion(other) { other.weight = 0; }

int weigh(const Animal &animal) { return animal.weight; }
int weigh_copy(Lion lion) { return lion.weight++; }

}  // namespace v2
}  // namespace zoo
