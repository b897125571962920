/* Buffers that the guest moves through. A large one is offered in pieces, with a call for each, since
 * a caller may well offer a gigabyte of which the guest uses a few bytes. */

#ifndef WZC_SHIM_CURSORS_H
#define WZC_SHIM_CURSORS_H

#include <wzc/shim/copies.h>

WZC_SHIM size_t wzc_least(size_t a, size_t b) { return a < b ? a : b; }

/* Starts one of several calls of the guest for the same call of the host's. */
WZC_SHIM void wzc_next_round(wzc_crossing *call) {
  wzc_rewind(call);
  call->rounds++;
  call->cursor_count = 0;
}

/* How many of `left` elements go into this round. */
WZC_SHIM size_t wzc_next_piece(size_t *left, size_t element_size) {
  size_t count = wzc_least(*left, WZC_PIECE / 4 / element_size);
  *left -= count;
  return count;
}

/* The guest has the pointer and the count at these addresses. */
WZC_SHIM void wzc_add_cursor(wzc_crossing *call, bool is_input, const void *host, size_t left,
                             uint32_t pointer_at, uint32_t count_at, uint32_t count_size) {
  call->cursors[call->cursor_count++] = (wzc_cursor){
      is_input, (unsigned char *)host, left, pointer_at, count_at, count_size, 0, 0, 0};
}

WZC_SHIM void wzc_copy_piece(wzc_crossing *call, wzc_cursor *cursor, size_t most) {
  size_t countable = cursor->count_size < 4 ? (1u << (8 * cursor->count_size - 1)) - 1 : most;
  cursor->offered = (uint32_t)wzc_least(cursor->left, wzc_least(most, countable));
  /* The count of a null pointer may be anything, such as half an address. */
  if (!cursor->host) cursor->offered = cursor->offered > 0;
  cursor->guest = cursor->host ? wzc_guest_alloc(call, cursor->offered) : 0;
  if (cursor->is_input && cursor->host) wzc_write(call, cursor->guest, cursor->host, cursor->offered);
}

/* Gives the guest a piece for each cursor. Input is copied, so its first piece is about as large as
 * the room for output, and each further one four times the last. */
WZC_SHIM void wzc_offer(wzc_crossing *call) {
  size_t room = 256;
  for (wzc_cursor *it = call->cursors; it < call->cursors + call->cursor_count; it++) {
    room += it->is_input ? 0 : wzc_least(it->left, WZC_PIECE / 8);
  }
  call->input_piece = wzc_least(call->rounds > 1 ? 4 * call->input_piece : room, WZC_PIECE);
  for (wzc_cursor *it = call->cursors; it < call->cursors + call->cursor_count; it++) {
    size_t piece = it->is_input ? call->input_piece : WZC_PIECE;
    wzc_copy_piece(call, it, call->rounds ? piece : WZC_MOST_BYTES);
    wzc_put_pointer(call, it->pointer_at, it->guest);
    wzc_write(call, it->count_at, &(uint64_t){it->offered}, it->count_size);
  }
}

/* Moves the host's cursor as far as the guest has moved its own. */
WZC_SHIM wzc_cursor *wzc_settle(wzc_crossing *call, unsigned index) {
  wzc_cursor *cursor = &call->cursors[index];
  uint64_t count = 0;
  wzc_read(call, cursor->count_at, &count, cursor->count_size);
  uint32_t moved = wzc_get_pointer(call, cursor->pointer_at) - cursor->guest;
  if (!cursor->host) {
    wzc_require(call, moved == 0, "the guest moved a null cursor");
    if (count == 0 && !call->has_failed && !call->rounds) cursor->left = 0;
    return cursor;
  }
  bool agrees = count <= cursor->offered && moved == cursor->offered - count;
  if (!wzc_require(call, agrees, "the guest moved a cursor out of its buffer")) return cursor;
  if (!cursor->is_input) wzc_read(call, cursor->guest, cursor->host, moved);
  cursor->host += moved;
  cursor->left -= cursor->moved = moved;
  return cursor;
}

/* How much a total of the host's grows, which the guest has in `size` bytes. */
WZC_SHIM uint64_t wzc_growth(wzc_crossing *call, uint32_t guest, size_t size, uint64_t total,
                             uint64_t most) {
  uint64_t now = total;
  wzc_read(call, guest, &now, size);
  uint64_t growth = (now - total) & UINT64_MAX >> (64 - 8 * size);
  return wzc_require(call, growth <= most, "the guest counts more than it has moved") ? growth : 0;
}

WZC_SHIM bool wzc_withholds_input(const wzc_crossing *call) {
  for (const wzc_cursor *it = call->cursors; it < call->cursors + call->cursor_count; it++) {
    if (it->is_input && it->host && it->offered < it->left) return true;
  }
  return false;
}

/* Whether the guest has used up a piece that has another after it. */
WZC_SHIM bool wzc_has_more(const wzc_crossing *call) {
  for (const wzc_cursor *it = call->cursors; it < call->cursors + call->cursor_count; it++) {
    if (it->moved > 0 && it->moved == it->offered && it->left > 0) return !call->has_failed;
  }
  return false;
}

/* Whether a round after the first has moved nothing, and so does not count. */
WZC_SHIM bool wzc_was_in_vain(const wzc_crossing *call) {
  for (const wzc_cursor *it = call->cursors; it < call->cursors + call->cursor_count; it++) {
    if (it->moved > 0) return false;
  }
  return call->rounds > 1;
}

/* In a callback: makes a buffer of the host's the input of the call that it serves. */
WZC_SHIM uint32_t wzc_refill(wzc_crossing *call, const void *host, uint64_t size) {
  wzc_crossing *outer = call->outer;
  wzc_cursor *input = outer->cursors;
  if (outer->cursor_count == 0 || !input->is_input) wzc_refuse(call, "there is no input to refill");
  if (size > WZC_MOST_BYTES) wzc_refuse(call, "a buffer has over 1 GiB");
  if (call->has_failed) return 0;
  if (outer->blocks && outer->blocks->guest == input->guest) {
    wzc_block *used = outer->blocks;
    outer->blocks = used->next;
    used->next = NULL;
    wzc_free_blocks(call->box, &used);
  }
  input->host = size ? (unsigned char *)host : NULL;
  input->left = size;
  wzc_copy_piece(call, input, size);
  return input->guest;
}

#endif
