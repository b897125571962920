/* The kinds of interface that zlib and expat lack. */

#include <stddef.h>

typedef struct tree tree;
typedef struct node node;
typedef struct {
  long width;
  char label[8];
  struct {
    double weight;
  } inner;
} summary;
typedef int (*reader)(void *data, char *buffer, int room);
typedef void (*visitor)(node *, void *data);

tree *tree_new(const long *numbers, size_t count);
int tree_open(tree **made, int count);
void tree_first(tree *, node **found);
const char *tree_title(tree *);
void tree_tidy(tree *);
void tree_free(tree *);
node *tree_node(tree *, int index);
long node_number(const node *);
void tree_visit(tree *, visitor, void *data);
void tree_summary(const tree *, summary *);
char *tree_text(const tree *);
int tree_crash(tree *);
size_t copy_upper(const char **from, size_t *left, char **to, size_t *room);
int read_all(reader, void *data, char *to, int room);
size_t failure(void);
int uncovered(void);
