/* Sandboxes, the calls into them and out of them, and the memory that a call allocates. */

#ifndef WZC_SHIM_CALLS_H
#define WZC_SHIM_CALLS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wzc.h>

#define WZC_SHIM __attribute__((unused)) static

enum {
  WZC_MOST_BYTES = 1 << 30, /* of one buffer, and of all that one call takes from the guest */
  WZC_PIECE = 1 << 20,      /* of a buffer that goes in pieces */
  WZC_ARENA = 2 * WZC_PIECE + 65536,
  WZC_MOST_CURSORS = 4,
  WZC_CALLBACK_STACK = 96 << 10 /* for the copies of nested structs, and the host's function */
};

/* One allocation, in the host or in the guest. */
typedef struct wzc_block {
  struct wzc_block *next;
  uint32_t guest;
  max_align_t host[];
} wzc_block;

/* Allocations that outlast a call. A copy of a handle has the same ones. */
typedef struct wzc_share {
  struct wzc_share *next; /* among loans */
  struct wzc_share *earlier; /* a result that the host may still be using */
  size_t users, size, earlier_size;
  wzc_block *blocks;
  void *host;
  uint32_t guest;
} wzc_share;

typedef struct wzc_box {
  wzc_instance *instance;
  pthread_mutex_t lock; /* recursive, and held through each call */
  size_t users;         /* its thread, its handles and its calls */
  bool is_dead;
  uint32_t arena, arena_used;
  uint64_t events; /* how many callbacks there have been */
  uint32_t callbacks[WZC_SHIM_CALLBACKS + 1];
  wzc_share *loans;
  struct wzc_crossing *innermost;
} wzc_box;

/* What the host has in place of an object of the guest's. */
typedef struct wzc_handle {
  WZC_SHIM_KEPT
  struct {
    wzc_box *box;
    uint32_t guest;
    const void *holder; /* the struct that points here, if one does */
    struct wzc_handle *lender;
    void *borrowed; /* a tree of the handles that end with this one */
    wzc_share *shares[WZC_SHIM_SHARES + 1];
  } wzc;
} wzc_handle;

/* A pointer and a count that the guest moves through a buffer of the host's. */
typedef struct wzc_cursor {
  bool is_input;
  unsigned char *host;
  size_t left;
  uint32_t pointer_at, count_at, count_size; /* where the guest has them */
  uint32_t guest, offered, moved;
} wzc_cursor;

/* One call, in either direction. */
typedef struct wzc_crossing {
  const char *name;
  wzc_box *box;
  wzc_handle *handle;
  struct wzc_crossing *outer;
  bool has_failed, is_callback;
  uint64_t callbacks; /* a bit for each kind that the guest may call now */
  uint64_t event;     /* which callback this is, from 1 */
  uint32_t arena_start;
  wzc_block *blocks;
  wzc_block **host_keeper, **guest_keeper; /* the lists that allocations go to */
  size_t sent, taken;                      /* bytes */
  unsigned depth, rounds, cursor_count;
  size_t input_piece;
  wzc_cursor cursors[WZC_MOST_CURSORS];
} wzc_crossing;

/* ---- Failures ---- */

/* Not every function can return an error, so by default the end of a sandbox is never silent. */
WZC_SHIM void wzc_log(const char *name, const char *cause, bool is_grave) {
  const char *level = getenv("WZC_SHIM_LOG");
  if (level ? strcmp(level, "0") != 0 : is_grave) fprintf(stderr, "wzc: %s: %s\n", name, cause);
}

/* The call fails, and the sandbox goes on. */
WZC_SHIM void wzc_refuse(wzc_crossing *call, const char *cause) {
  if (!call->has_failed) wzc_log(call->name, cause, false);
  call->has_failed = true;
}

/* Ends the sandbox, unless what the guest has said is possible. Returns whether to go on. */
WZC_SHIM bool wzc_require(wzc_crossing *call, bool is_possible, const char *cause) {
  if (!is_possible && !call->has_failed) {
    wzc_log(call->name, cause, !call->box->is_dead);
    call->has_failed = true;
    __atomic_store_n(&call->box->is_dead, true, __ATOMIC_RELAXED);
  }
  return !call->has_failed;
}

/* After any call of the guest's code. A callback inside it may have ended the sandbox. */
WZC_SHIM void wzc_returned(wzc_crossing *call, wzc_status status) {
  if (status != WZC_OK) {
    char report[2048];
    wzc_trap_describe(call->box->instance, report, sizeof report);
    wzc_require(call, false, report);
  }
  wzc_require(call, !call->box->is_dead, "the sandbox has ended");
}

/* ---- Memory ---- */

/* The guest's own bytes, or NULL. `size` is not 0. */
WZC_SHIM void *wzc_bytes(wzc_crossing *call, uint64_t address, size_t size) {
  if (call->has_failed) return NULL;
  void *bytes = address ? wzc_memory(call->box->instance, address, size) : NULL;
  wzc_require(call, bytes, "the guest gave a pointer that is null or out of bounds");
  return bytes;
}

WZC_SHIM wzc_block *wzc_new_block(wzc_crossing *call, wzc_block **keeper, size_t size) {
  wzc_block *block = call->has_failed ? NULL : calloc(1, sizeof *block + size);
  if (!block) return wzc_refuse(call, "out of memory"), NULL;
  block->next = *keeper;
  return *keeper = block;
}

/* Zeroed, for what the guest says is there. */
WZC_SHIM void *wzc_host_alloc(wzc_crossing *call, size_t size) {
  bool is_modest = size <= WZC_MOST_BYTES && (call->taken += size + 32) <= WZC_MOST_BYTES;
  wzc_require(call, is_modest, "the guest gave over 1 GiB in one call");
  wzc_block *block = wzc_new_block(call, call->host_keeper, size);
  return block ? block->host : NULL;
}

WZC_SHIM uint32_t wzc_guest_malloc(wzc_crossing *call, size_t size) {
  int32_t address = 0;
  if (size > WZC_MOST_BYTES) wzc_refuse(call, "a buffer has over 1 GiB");
  if (call->has_failed) return 0;
  wzc_returned(call, wzc_shim_malloc(call->box->instance, (int32_t)size, &address));
  if (!address) wzc_refuse(call, "the guest is out of memory");
  return wzc_bytes(call, (uint32_t)address, size) ? (uint32_t)address : 0;
}

/* Never 0, unless it fails. What lasts only for the call needs no call of the guest. */
WZC_SHIM uint32_t wzc_guest_alloc(wzc_crossing *call, size_t size) {
  wzc_box *box = call->box;
  if (call->has_failed) return 0;
  if (call->guest_keeper == &call->blocks && size + 16 <= WZC_ARENA - box->arena_used &&
      size < WZC_ARENA) {
    if (!box->arena && !(box->arena = wzc_guest_malloc(call, WZC_ARENA))) return 0;
    uint32_t address = box->arena + box->arena_used;
    box->arena_used += (uint32_t)(size / 16 + 1) * 16;
    return address;
  }
  wzc_block *block = wzc_new_block(call, call->guest_keeper, 0);
  return block ? block->guest = wzc_guest_malloc(call, size ? size : 1) : 0;
}

/* It does not fail the call, whose results may be with the host already. */
WZC_SHIM void wzc_guest_free(wzc_box *box, uint32_t address) {
  if (address && !box->is_dead && wzc_shim_free(box->instance, (int32_t)address) != WZC_OK) {
    __atomic_store_n(&box->is_dead, true, __ATOMIC_RELAXED);
  }
}

WZC_SHIM void wzc_free_blocks(wzc_box *box, wzc_block **list) {
  for (wzc_block *block; (block = *list); free(block)) {
    *list = block->next;
    wzc_guest_free(box, block->guest);
  }
}

WZC_SHIM void wzc_release_share(wzc_box *box, wzc_share *share) {
  for (wzc_share *earlier; share && --share->users == 0; share = earlier) {
    earlier = share->earlier;
    wzc_free_blocks(box, &share->blocks);
    free(share);
  }
}

/* ---- Sandboxes ---- */

WZC_SHIM wzc_box *wzc_retain_box(wzc_box *box) {
  if (box) __atomic_add_fetch(&box->users, 1, __ATOMIC_RELAXED);
  return box;
}

WZC_SHIM void wzc_release_box(void *released) {
  wzc_box *box = released;
  if (!box || __atomic_sub_fetch(&box->users, 1, __ATOMIC_ACQ_REL) > 0) return;
  box->is_dead = true;
  for (wzc_share *loan; (loan = box->loans); wzc_release_share(box, loan)) box->loans = loan->next;
  wzc_instance_delete(box->instance);
  pthread_mutex_destroy(&box->lock);
  free(box);
}

/* With no users yet. The guest gets no files, and nothing else of the system but clocks and random
 * numbers. */
WZC_SHIM wzc_box *wzc_new_box(bool may_call_back) {
  wzc_box *box = calloc(1, sizeof *box);
  wzc_options options = WZC_OPTIONS_INIT;
  options.user_data = box;
  if (may_call_back) options.callback_stack = WZC_CALLBACK_STACK;
  if (box && wzc_shim_new(&options, &box->instance) == WZC_OK) {
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&box->lock, &recursive);
    return box;
  }
  if (box) wzc_log("a new sandbox", wzc_last_error(), true);
  return free(box), NULL;
}

static pthread_key_t wzc_thread_key;
static bool wzc_has_thread_key;

WZC_SHIM void wzc_make_thread_key(void) {
  wzc_has_thread_key = pthread_key_create(&wzc_thread_key, wzc_release_box) == 0;
}

/* No key's destructor runs for the thread that exits, and a leak checker would report its sandbox. */
__attribute__((destructor)) static void wzc_release_last_box(void) {
  wzc_box *box = wzc_has_thread_key ? pthread_getspecific(wzc_thread_key) : NULL;
  if (box && pthread_setspecific(wzc_thread_key, NULL) == 0) wzc_release_box(box);
}

/* A thread gets another when its own has ended. */
WZC_SHIM wzc_box *wzc_thread_box(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, wzc_make_thread_key);
  wzc_box *old = wzc_has_thread_key ? pthread_getspecific(wzc_thread_key) : NULL;
  if (old && !__atomic_load_n(&old->is_dead, __ATOMIC_RELAXED)) return old;
  wzc_box *box = wzc_new_box(WZC_SHIM_SHARED_CALLS);
  /* If the thread cannot keep it, it lasts for one call and its handles. */
  if (wzc_has_thread_key && pthread_setspecific(wzc_thread_key, box) == 0) {
    wzc_retain_box(box);
    wzc_release_box(old);
  }
  return box;
}

/* ---- Calls ---- */

/* `handle` has what the rules keep, and `box` is NULL if there is none to be had. */
WZC_SHIM void wzc_enter(wzc_crossing *call, const char *name, wzc_box *box, wzc_handle *handle) {
  memset(call, 0, offsetof(wzc_crossing, cursors));
  call->name = name;
  call->handle = handle;
  call->host_keeper = call->guest_keeper = &call->blocks;
  if (!(call->box = wzc_retain_box(box))) return wzc_refuse(call, "there is no sandbox for it");
  /* A handle may come to a thread that has made no sandbox, and has signals blocked. */
  static __thread bool is_prepared;
  if (!is_prepared) is_prepared = wzc_prepare_thread() == WZC_OK;
  pthread_mutex_lock(&box->lock);
  call->outer = box->innermost;
  box->innermost = call;
  call->arena_start = box->arena_used;
  if (box->is_dead) wzc_refuse(call, "the sandbox has ended");
}

/* Frees what the call has allocated so far. */
WZC_SHIM void wzc_rewind(wzc_crossing *call) {
  if (!call->box) return;
  wzc_free_blocks(call->box, &call->blocks);
  call->box->arena_used = call->arena_start;
}

/* Returns whether the call has succeeded. A callback that has not stops the guest. */
WZC_SHIM bool wzc_leave(wzc_crossing *call) {
  wzc_box *box = call->box;
  if (!box) return false;
  wzc_rewind(call);
  if (call->is_callback && (call->has_failed || box->is_dead)) wzc_raise(box->instance);
  box->innermost = call->outer;
  pthread_mutex_unlock(&box->lock);
  wzc_release_box(box);
  return !call->has_failed;
}

/* The guest chooses neither the host's function nor its data. Both are those of the handle that the
 * host's call is for, which this returns. */
WZC_SHIM wzc_handle *wzc_called_back(wzc_crossing *call, const char *name, void *instance,
                                     unsigned kind) {
  wzc_box *box = wzc_user_data(instance);
  wzc_crossing *outer = box->innermost;
  wzc_enter(call, name, box, outer->handle);
  call->is_callback = true;
  call->guest_keeper = &outer->blocks;
  call->event = ++box->events;
  /* The guest's `free` may call back while that handle is being deleted. */
  static wzc_handle none;
  bool is_allowed = outer->callbacks >> kind & 1;
  return wzc_require(call, is_allowed, "the guest called back when it may not") ? call->handle : &none;
}

/* A number for the callback from which the host has made this call, or 0. It is for rules. */
WZC_SHIM uint64_t wzc_event(const wzc_crossing *call) { return call->outer ? call->outer->event : 0; }

/* The guest's pointer for a kind of callback. */
WZC_SHIM uint32_t wzc_send_callback(wzc_crossing *call, unsigned kind, const char *signature,
                                    wzc_function function) {
  wzc_callback added;
  if (call->has_failed) return 0;
  if (call->box->callbacks[kind]) return call->box->callbacks[kind];
  if (wzc_callback_add(call->box->instance, signature, function, NULL, &added) != WZC_OK) {
    return wzc_refuse(call, wzc_last_error()), 0;
  }
  return call->box->callbacks[kind] = added.pointer;
}

#endif
