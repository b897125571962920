#define COUNTER_START 0

int count(void);
