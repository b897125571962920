#include <string.h>

#include "../check.h"
#include "tree.h"

#define CHECK_EQUAL(left, right) CHECK((left) == (right))

static void add(node *it, void *sum) { *(long *)sum += node_number(it); }

static int read_text(void *text, char *buffer, int room) {
  CHECK_EQUAL(room, 8);
  return memcpy(buffer, text, 3), 3;
}

static void handles_through_parameters(void) {
  tree *made = (tree *)1;
  node *found = (node *)1;
  CHECK(tree_open(&made, 0) == 1 && !made && tree_open(&made, 1) == 0);
  tree_first(made, &found);
  CHECK_EQUAL(node_number(found), 4);
  const char *first = tree_title(made), *second = tree_title(made);
  CHECK(!strcmp(first, "even") && !strcmp(second, "odd"));
  tree_tidy(made);
  CHECK(!strcmp(tree_title(made), "even"));
  tree_free(made);
}

int main(void) {
  handles_through_parameters();
  const long numbers[] = {5, -7, 9};
  tree *first = tree_new(numbers, 3), *second = tree_new(numbers, 1);
  CHECK(tree_node(first, 1) == tree_node(first, 1) && !tree_node(first, -1));
  CHECK_EQUAL(node_number(tree_node(first, 1)), -7);
  long sum = 0;
  tree_visit(first, add, &sum);
  summary found;
  tree_summary(first, &found);
  CHECK(sum == 7 && found.width == -3 && !strcmp(found.label, "1234567") && found.inner.weight == 0.5);
  char *text = tree_text(first);
  CHECK(!strcmp(text, "some") && failure() == (size_t)-3);
  free(text);

  size_t left = 3 << 20, room = left - 1;
  char *lower = memset(malloc(left), 'a', left), *upper = malloc(room), *to = upper, small[8] = "-------";
  const char *from = lower;
  CHECK(copy_upper(&from, &left, &to, &room) > 0);
  CHECK(left == 1 && room == 0 && to[-1] == 'A' && from - lower == to - upper);
  CHECK(read_all(read_text, "abc", small, 8) == 3 && !strcmp(small, "abc----"));
  free(lower), free(upper);

  /* A trap ends one handle's sandbox. */
  CHECK(tree_crash(first) == -1 && !tree_text(first) && node_number(tree_node(second, 0)) == 5);
  CHECK_EQUAL(node_number(NULL), -1);
  tree_free(first), tree_free(second);
}
