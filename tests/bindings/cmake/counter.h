#define COUNTER_START 0

struct counter_same { long total; };
struct counter_other { char bytes[sizeof(long)]; };

int count(void);
