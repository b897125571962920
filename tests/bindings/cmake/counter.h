#define COUNTER_START 0
#define COUNTER_SUM(a, b) ((a) + (b))

struct counter_same { long total; };
struct counter_other { char bytes[sizeof(long)]; };

int count(void);
