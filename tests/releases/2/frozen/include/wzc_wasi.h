/* A kernel context for each instance: WASI preview 1. The manual is docs/reference/wasi.md.
 *
 * With no config, a guest has clocks and random numbers and nothing else. To give it more, make a
 * config and set wzc_options.wasi. One config serves any number of instances, on any threads, each
 * with descriptors of its own. Changing or deleting it does not affect them. A reset closes what
 * the guest opened and gives it again what the config gave. */

#ifndef WZC_WASI_H
#define WZC_WASI_H

#include "wzc.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What a guest starts with ---- */

WZC_MUST_USE wzc_status wzc_wasi_config_new(wzc_wasi_config **out);
void wzc_wasi_config_delete(wzc_wasi_config *);

/* By custom, the first argument is the program's name. */
WZC_MUST_USE wzc_status wzc_wasi_add_arg(wzc_wasi_config *, const char *argument);
WZC_MUST_USE wzc_status wzc_wasi_set_env(wzc_wasi_config *, const char *key, const char *value);

typedef int32_t wzc_wasi_access;
enum { WZC_WASI_READ_ONLY = 0, WZC_WASI_READ_WRITE = 1 };

/* Opens a directory now, and grants it and all beneath it under the guest's name for it.
 * Directories become descriptors 3, 4 and so on, where the guest's libc looks for them. */
WZC_MUST_USE wzc_status wzc_wasi_grant_dir(wzc_wasi_config *, const char *host_path,
                                           const char *guest_path, wzc_wasi_access);

/* Gives the guest a duplicate of a file, a pipe, a terminal or a socket, which may be listening.
 * The duplicate is closed when the config and all of its instances are deleted. */
WZC_MUST_USE wzc_status wzc_wasi_pass_fd(wzc_wasi_config *, uint32_t guest_fd, int host_fd);
/* Passes descriptors 0, 1 and 2. */
WZC_MUST_USE wzc_status wzc_wasi_inherit_stdio(wzc_wasi_config *);

/* Receives a copy of at most 64 KiB that the guest wrote, on the guest's thread. Returns 0, or an
 * errno value for the guest. */
typedef int (*wzc_wasi_sink)(void *data, const char *bytes, size_t length);
/* Makes a descriptor, usually 1 or 2, a stream that ends in the sink. */
WZC_MUST_USE wzc_status wzc_wasi_capture(wzc_wasi_config *, uint32_t guest_fd, wzc_wasi_sink,
                                         void *data);

/* How many descriptors the guest may hold at once, those above included. The default is 256. */
WZC_MUST_USE wzc_status wzc_wasi_set_max_fds(wzc_wasi_config *, uint32_t count);

typedef int32_t wzc_wasi_policy;
enum {
  WZC_WASI_ALLOW = 0,
  WZC_WASI_FAIL = 1, /* the call returns EPERM; proc_exit, which cannot return, traps */
  WZC_WASI_TRAP = 2  /* the guest stops with WZC_TRAP_DENIED */
};

/* For the call with this name, such as "path_open". */
WZC_MUST_USE wzc_status wzc_wasi_set_policy(wzc_wasi_config *, const char *call, wzc_wasi_policy);
/* For the calls that have no policy of their own. It starts as WZC_WASI_ALLOW. */
WZC_MUST_USE wzc_status wzc_wasi_set_default_policy(wzc_wasi_config *, wzc_wasi_policy);

/* ---- One instance's context ---- */

/* Gives the guest a duplicate of a descriptor, such as one connection, under a free number. The
 * guest's close, a reset or a delete closes the duplicate. */
WZC_MUST_USE wzc_status wzc_wasi_insert_fd(wzc_instance *, int host_fd, uint32_t *guest_fd);
/* A duplicate of one of the guest's descriptors, for the host to close; -1 on failure. */
WZC_MUST_USE wzc_status wzc_wasi_duplicate_fd(wzc_instance *, uint32_t guest_fd, int *host_fd);
WZC_MUST_USE wzc_status wzc_wasi_close_fd(wzc_instance *, uint32_t guest_fd);

/* If the guest has called proc_exit, which ends a call with WZC_TRAP_EXIT, stores its code and
 * returns 1. */
int wzc_wasi_exit_code(wzc_instance *, uint32_t *code);

#ifdef __cplusplus
}
#endif

#endif
