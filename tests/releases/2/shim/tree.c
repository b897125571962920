#include "tree.h"

#include <stdlib.h>
#include <string.h>

struct node {
  long number;
};
struct tree {
  size_t count;
  node nodes[8];
};

tree *tree_new(const long *numbers, size_t count) {
  tree *made = calloc(1, sizeof *made);
  for (; made->count < count; made->count++) made->nodes[made->count].number = numbers[made->count];
  return made;
}

int tree_open(tree **made, int count) { return !(*made = count ? tree_new((long[]){4}, 1) : NULL); }
void tree_first(tree *it, node **found) { *found = it->nodes; }
const char *tree_title(tree *it) { return it->nodes[7].number++ % 2 ? "odd" : "even"; }
void tree_tidy(tree *it) {}
void tree_free(tree *it) { free(it); }
node *tree_node(tree *it, int index) { return index < 0 ? NULL : &it->nodes[index]; }
long node_number(const node *it) { return it->number; }
char *tree_text(const tree *it) { return strdup(it->count ? "some" : "none"); }
int tree_crash(tree *it) { return *(volatile int *)0; }
size_t failure(void) { return (size_t)-3; }
int uncovered(void) { return 1; }

void tree_visit(tree *it, visitor visit, void *data) {
  for (size_t i = 0; i < it->count; i++) visit(&it->nodes[i], data);
}

void tree_summary(const tree *it, summary *out) {
  *out = (summary){-(long)it->count, {"12345678"}, {0.5}};
}

size_t copy_upper(const char **from, size_t *left, char **to, size_t *room) {
  for (; *left && *room; --*left, --*room) *(*to)++ = *(*from)++ & ~0x20;
  return *left;
}

int read_all(reader read, void *data, char *to, int room) { return read(data, to, room); }
