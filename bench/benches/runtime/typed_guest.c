/* The exports that typed.cpp calls. They do next to nothing, so that any overhead shows. */

int add(int a, int b) { return a + b; }

int add_from(int a, const int *b) { return a + *b; }
