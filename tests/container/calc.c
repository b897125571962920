/* Uses each part of calc.wat's file: symbols, data, the unwind rows and .eh_frame. */

#include <assert.h>
#include <execinfo.h>

#include "calc.wzc.h"

enum { MOST_FRAMES = 64, DEPTH = 5 };

static void *caller_of_main;
static int guest_frames_and_more;

/* Counts the frames from here to main's caller, if the walk gets that far. */
static int32_t walk_stack(calc *sandbox, int32_t value) {
  void *frames[MOST_FRAMES];
  int count = backtrace(frames, MOST_FRAMES);
  (void)sandbox;
  for (int i = 0; i < count; i++)
    if (frames[i] == caller_of_main) guest_frames_and_more = i;
  return value;
}

int main(void) {
  calc_imports imports = {walk_stack};
  calc *sandbox;
  int32_t result;
  caller_of_main = __builtin_return_address(0);
  assert(calc_new(NULL, &imports, &sandbox) == WZC_OK);
  assert(calc_add(sandbox, 2, 3, &result) == WZC_OK && result == 5);
  assert(calc_load_unchecked(sandbox, 0) == 42);
  assert(calc_descend(sandbox, DEPTH, &result) == WZC_OK && guest_frames_and_more > DEPTH);
  assert(calc_load(sandbox, -4, &result) == WZC_TRAP_OUT_OF_BOUNDS && result == 0);
  calc_delete(sandbox);
  return 0;
}
