#include "desk.h"

int desk_drawers = 3;

extent desk_turn(extent given) { return {given.depth, given.width}; }

scaler desk_scaler(void) {
  return [](int n) { return n * desk_drawers; };
}

double desk_sum(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = va_arg(list, double);
  while (--count) sum += va_arg(list, int);
  va_end(list);
  return sum;
}

void desk_log(logger log) { log("%d of %ld", 2, 7L); }

int desk_copy(FILE *from, FILE *to) {
  int count = 0;
  for (int byte; (byte = getc(from)) != EOF; count++) putc(byte, to);
  return count;
}

namespace office {

int lamp::count;

lamp::lamp(int given) : watts(given) { count++; }
lamp::~lamp() { count--; }
int lamp::light() const { return 10 * watts; }
int lamp::operator[](int hours) const { return hours * watts; }

lamp *buy(int watts) { return new lamp(watts); }
lamp *buy(double) { return new lamp; }

}  // namespace office
