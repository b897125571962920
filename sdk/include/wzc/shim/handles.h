/* Handles, and what they keep between calls. */

#ifndef WZC_SHIM_HANDLES_H
#define WZC_SHIM_HANDLES_H

#include <search.h>
#include <wzc/shim/copies.h>

/* ---- Handles ---- */

/* The guest's object for a handle of the host's. */
WZC_SHIM uint32_t wzc_send_handle(wzc_crossing *call, const void *given, bool is_optional) {
  const wzc_handle *handle = given;
  if (!handle && is_optional) return 0;
  if (handle && handle->wzc.box == call->box) return handle->wzc.guest;
  return wzc_refuse(call, handle ? "two handles are in different sandboxes" : "it has no handle"), 0;
}

/* The handle in a field of `holder`, unless that struct has been moved. */
WZC_SHIM wzc_handle *wzc_held(const void *holder, const void *field) {
  wzc_handle *handle = (wzc_handle *)field;
  return handle && handle->wzc.holder == holder ? handle : NULL;
}

/* With what `original` keeps, if there is one. */
WZC_SHIM wzc_handle *wzc_new_handle(wzc_crossing *call, uint32_t guest, const wzc_handle *original) {
  wzc_handle *handle = call->has_failed || !guest ? NULL : calloc(1, sizeof *handle);
  if (!handle) return guest ? wzc_refuse(call, "out of memory") : (void)0, NULL;
  if (original) memcpy(handle, original, offsetof(wzc_handle, wzc));
  for (int index = 0; original && index < WZC_SHIM_SHARES; index++) {
    if ((handle->wzc.shares[index] = original->wzc.shares[index])) handle->wzc.shares[index]->users++;
  }
  handle->wzc.box = wzc_retain_box(call->box);
  handle->wzc.guest = guest;
  return handle;
}

/* For a struct of the host's, with a zeroed twin of `size` bytes in the guest. */
WZC_SHIM wzc_handle *wzc_new_holder(wzc_crossing *call, const void *holder, size_t size,
                                    const wzc_handle *original) {
  if (!holder) wzc_refuse(call, "it has no handle");
  uint32_t guest = wzc_guest_malloc(call, size);
  wzc_zero(call, guest, size);
  wzc_handle *handle = wzc_new_handle(call, guest, original);
  if (handle) handle->wzc.holder = holder;
  return handle;
}

WZC_SHIM int wzc_compare_handles(const void *a, const void *b) {
  uint32_t first = ((const wzc_handle *)a)->wzc.guest, second = ((const wzc_handle *)b)->wzc.guest;
  return (first > second) - (first < second);
}

WZC_SHIM void wzc_release_shares(wzc_box *box, wzc_handle *handle) {
  for (int index = 0; index < WZC_SHIM_SHARES; index++) {
    wzc_release_share(box, handle->wzc.shares[index]);
  }
}

WZC_SHIM void wzc_free_handle(void *freed) {
  wzc_handle *handle = freed;
  wzc_box *box = handle->wzc.box;
  tdestroy(handle->wzc.borrowed, wzc_free_handle);
  wzc_release_shares(box, handle);
  if (handle->wzc.holder) wzc_guest_free(box, handle->wzc.guest);
  free(handle);
  wzc_release_box(box);
}

WZC_SHIM void wzc_delete_handle(wzc_crossing *call, wzc_handle *handle) {
  if (!handle || handle->wzc.box != call->box) return;
  if (handle->wzc.lender) tdelete(handle, &handle->wzc.lender->wzc.borrowed, wzc_compare_handles);
  wzc_free_handle(handle);
}

/* The handle for an object that the guest names. It is the call's own, or ends with that. */
WZC_SHIM void *wzc_take_handle(wzc_crossing *call, uint32_t guest, bool is_optional) {
  if (!wzc_is_given(call, guest, is_optional)) return NULL;
  wzc_handle *lender = call->handle->wzc.lender ? call->handle->wzc.lender : call->handle, key;
  if (!lender->wzc.box) return wzc_refuse(call, "a borrowed handle needs one to lend it"), NULL;
  if (guest == lender->wzc.guest && !lender->wzc.holder) return lender;
  key.wzc.guest = guest;
  wzc_handle **known = tfind(&key, &lender->wzc.borrowed, wzc_compare_handles);
  if (known) return *known;
  wzc_handle *handle = wzc_new_handle(call, guest, NULL);
  if (handle && tsearch(handle, &lender->wzc.borrowed, wzc_compare_handles)) {
    handle->wzc.lender = lender;
    return handle;
  }
  wzc_delete_handle(call, handle);
  return wzc_refuse(call, "out of memory"), NULL;
}

/* Zeroes what the rules keep, with the host's callbacks. It is for rules. */
WZC_SHIM void wzc_forget(wzc_handle *handle) { memset(handle, 0, offsetof(wzc_handle, wzc)); }

/* ---- Shares ---- */

/* What is allocated from now until wzc_end_share goes into the result. */
WZC_SHIM wzc_share *wzc_begin_share(wzc_crossing *call) {
  wzc_share *share = call->has_failed ? NULL : calloc(1, sizeof *share);
  if (!share) return wzc_refuse(call, "out of memory"), NULL;
  share->users = 1;
  call->host_keeper = call->guest_keeper = &share->blocks;
  return share;
}

WZC_SHIM void wzc_end_share(wzc_crossing *call, wzc_share *share, const void *host, uint32_t guest,
                            size_t size) {
  call->host_keeper = &call->blocks;
  call->guest_keeper = call->is_callback ? &call->outer->blocks : &call->blocks;
  if (!share) return;
  share->host = (void *)host;
  share->guest = guest;
  share->size = size;
}

/* Makes it the handle's, in place of the last of its kind, or else frees it. */
WZC_SHIM void wzc_keep(wzc_crossing *call, int index, wzc_share *share, bool is_wanted) {
  wzc_share **kept = &call->handle->wzc.shares[index], *dropped = share;
  if (is_wanted && !call->has_failed) dropped = *kept, *kept = share;
  wzc_release_share(call->box, dropped);
}

/* Adds a result to those that the handle has. The guest must not choose when any of them ends. */
WZC_SHIM void *wzc_keep_result(wzc_crossing *call, int index, wzc_share *share) {
  wzc_share *last = call->handle->wzc.shares[index];
  bool is_same = share && share->host && last && last->host && last->size == share->size &&
                 memcmp(last->host, share->host, share->size) == 0;
  size_t earlier_size = last ? last->earlier_size + last->size + sizeof *last : 0;
  if (!is_same && earlier_size > WZC_MOST_BYTES) wzc_refuse(call, "its results have over 1 GiB");
  if (call->has_failed || is_same || !share->host) {
    wzc_release_share(call->box, share);
    return is_same && !call->has_failed ? last->host : NULL;
  }
  share->earlier = last;
  share->earlier_size = earlier_size;
  return (call->handle->wzc.shares[index] = share)->host;
}

/* Makes it last as long as the process, unless `*cache` has an earlier one. */
WZC_SHIM void *wzc_keep_forever(wzc_crossing *call, wzc_share **cache, wzc_share *share) {
  wzc_share *known = NULL;
  if (!call->has_failed &&
      __atomic_compare_exchange_n(cache, &known, share, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    return share->host;
  }
  wzc_release_share(call->box, share);
  return known ? known->host : NULL;
}

/* The host has it until it passes it back. */
WZC_SHIM void *wzc_lend(wzc_crossing *call, wzc_share *share) {
  if (call->has_failed || !share->host) return wzc_release_share(call->box, share), NULL;
  share->next = call->box->loans;
  return (call->box->loans = share)->host;
}

/* Ends that, and returns the guest's own pointer. */
WZC_SHIM uint32_t wzc_end_loan(wzc_crossing *call, const void *host) {
  for (wzc_share **link = call->box && host ? &call->box->loans : NULL; link && *link;
       link = &(*link)->next) {
    wzc_share *loan = *link;
    if (loan->host != host) continue;
    uint32_t guest = loan->guest;
    *link = loan->next;
    wzc_release_share(call->box, loan);
    return guest;
  }
  if (host) wzc_refuse(call, "this pointer is none that the library has lent");
  return 0;
}

/* A buffer of the host's that stands for one of the guest's, until wzc_fill_shadow. */
WZC_SHIM void *wzc_shadow(wzc_crossing *call, int index, uint32_t guest, uint64_t size) {
  if (!guest || call->has_failed) return NULL;
  wzc_share *share = call->handle->wzc.shares[index];
  if (share && share->users == 1 && share->size == size) {
    share->guest = guest;
    return share->host;
  }
  share = wzc_begin_share(call);
  wzc_end_share(call, share, wzc_host_alloc(call, size), guest, size);
  wzc_keep(call, index, share, true);
  return call->has_failed ? NULL : share->host;
}

WZC_SHIM void wzc_fill_shadow(wzc_crossing *call, int index, int64_t size) {
  wzc_share *share = call->handle->wzc.shares[index];
  if (!share || !share->guest || size <= 0) return;
  if ((uint64_t)size > share->size) return wzc_refuse(call, "this is more than the buffer holds");
  wzc_write(call, share->guest, share->host, (size_t)size);
  share->guest = 0;
}

#endif
