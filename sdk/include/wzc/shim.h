/* What the libraries of `wzc shim` are made of. The manual is docs/reference/shim.md, and only
 * generated code may use this.
 *
 * A function of such a library enters a sandbox, sends copies of its arguments, calls the guest,
 * takes copies of the results and leaves. After the first failure each step does nothing and gives
 * 0, so that no step needs a test of its own.
 *
 * Before including this, the library defines:
 *
 *   WZC_SHIM_WORD          the bytes of a pointer in guest memory
 *   WZC_SHIM_KEPT          the first members of a handle
 *   WZC_SHIM_CALLBACKS     how many kinds of callback there are
 *   WZC_SHIM_SHARED_CALLS  whether a thread's sandbox may call any
 *   WZC_SHIM_SHARES        how many things a handle may hold in the guest, beside its object
 *   wzc_shim_new, wzc_shim_malloc, wzc_shim_free, which call the guest */

#ifndef WZC_SHIM_H
#define WZC_SHIM_H

#include <wzc/shim/calls.h>
#include <wzc/shim/copies.h>
#include <wzc/shim/cursors.h>
#include <wzc/shim/handles.h>

#endif
