/* A library with each kind of declaration that needs a wrapper. */

#include <stdarg.h>
#include <stdio.h>

#define DESK_TWICE(n) (2 * (n))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  long width, depth;
} extent;
typedef int (*scaler)(int);
typedef void (*logger)(const char *format, ...);

extern int desk_drawers;

static inline int desk_next(int n) { return n + 1; }
extent desk_turn(extent);
scaler desk_scaler(void);
double desk_sum(int count, ...);
void desk_log(logger);
int desk_copy(FILE *from, FILE *to);

#ifdef __cplusplus
}

namespace office {

struct lamp {
  explicit lamp(int watts = 40);
  virtual ~lamp();
  virtual int light() const;
  int operator[](int hours) const;
  static int count;
  int watts;
};

lamp *buy(int watts);
lamp *buy(double price);

}  // namespace office
#endif
