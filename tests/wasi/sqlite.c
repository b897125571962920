/* Runs the SQL in its second argument on the database file in its first, and prints the rows. */

#include <sqlite3.h>
#include <stdio.h>

static int print_row(void *unused, int count, char **values, char **names) {
  (void)unused, (void)names;
  for (int i = 0; i < count; i++) printf("%s%c", values[i], i + 1 < count ? '|' : '\n');
  return 0;
}

int main(int count, char **arguments) {
  sqlite3 *database;
  if (count != 3) return 2;
  if (sqlite3_open(arguments[1], &database) ||
      sqlite3_exec(database, arguments[2], print_row, NULL, NULL)) {
    fprintf(stderr, "%s\n", sqlite3_errmsg(database));
    return 1;
  }
  return sqlite3_close(database);
}
