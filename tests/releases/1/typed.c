/* Uses each kind of name that the C bindings generate. */

#include <shelf.typed.h>

#include "check.h"

static int32_t read_page(shelf *lib, shelf_book_ptr book, int32_t page) {
  shelf_year printed;
  OK(shelf_book_get_printed(lib, book, &printed));
  return printed + page;
}

int main(void) {
  shelf *lib;
  shelf_shelf_state_ptr state;
  shelf_book_ptr book;
  shelf_char_ptr title;
  shelf_reader reader;
  shelf_cover cover;
  wzc_callback added;
  int32_t number, marks[2];
  bool lent;
  char text[4];

  OK(shelf_new(NULL, NULL, &lib));
  OK(shelf_shelf_open_typed(lib, &state));
  OK(shelf_book_new(lib, 1, &book));
  OK(shelf_char_new(lib, sizeof shelf_SHELF_NAME, &title));
  OK(shelf_char_write(lib, title, shelf_SHELF_NAME, shelf_SHELF_ROOM));
  OK(shelf_char_set(lib, title, 'O'));
  OK(shelf_book_set_title(lib, book, title));
  OK(shelf_book_set_printed(lib, book, 1900));
  OK(shelf_book_set_rating(lib, book, 1));
  OK(shelf_reader_add(lib, read_page, NULL, &added, &reader));
  OK(shelf_shelf_read_typed(lib, state, book, reader, &number));
  CHECK(number == 2000 && shelf_book_size == 32);

  OK(shelf_book_get_cover(lib, book, &cover));
  OK(shelf_book_get_lent(lib, book, &lent));
  OK(shelf_book_get_rating(lib, book, &number));
  CHECK(cover == shelf_HARD && lent && number == -2);
  OK(shelf_int32_read(lib, shelf_book_at_marks(book), marks, 2));
  OK(shelf_int32_get(lib, shelf_int32_at(shelf_book_at_marks(book), 1), &number));
  CHECK(marks[1] == number && number == 1900 + 'O');
  OK(shelf_char_read_string(lib, title, text, sizeof text));
  CHECK(strcmp(text, "Oak") == 0 && title.address != 0);
  OK(shelf_book_free(lib, book));
  CHECK(shelf_shelf_collapse_typed(lib) == WZC_TRAP_UNREACHABLE);
  shelf_delete(lib);
  return 0;
}
