/* A library with each kind of declaration that the typed bindings express. */

#include <stdbool.h>

#define SHELF_NAME "oak"
#define SHELF_ROOM 3

typedef unsigned short year;
enum cover { SOFT, HARD = 5 };

typedef struct book {
  const char *title;
  year printed;
  enum cover cover;
  bool lent;
  int rating : 4;
  long marks[2];
  struct size {
    double width;
  } size;
} book;

typedef struct shelf_state shelf_state;
typedef int (*reader)(book *, int page);

shelf_state *shelf_open(void);
int shelf_read(shelf_state *, book *, reader);
void shelf_collapse(void);
