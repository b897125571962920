/* Defines the system calls that the C library would import, so that a guest has no imports and
 * no engine's WASI is part of what is compared. */
#include <stdint.h>

typedef int32_t i32;
typedef int64_t i64;
enum { BAD_DESCRIPTOR = 8 };

#define WASI(name) __imported_wasi_snapshot_preview1_##name
#define REFUSE(name, ...) \
    i32 WASI(name)(__VA_ARGS__) { return BAD_DESCRIPTOR; }

REFUSE(clock_time_get, i32, i64, i32)
REFUSE(environ_get, i32, i32)
REFUSE(fd_close, i32)
REFUSE(fd_fdstat_get, i32, i32)
REFUSE(fd_fdstat_set_flags, i32, i32)
REFUSE(fd_prestat_dir_name, i32, i32, i32)
REFUSE(fd_prestat_get, i32, i32)
REFUSE(fd_read, i32, i32, i32, i32)
REFUSE(fd_renumber, i32, i32)
REFUSE(fd_seek, i32, i64, i32, i32)
REFUSE(fd_write, i32, i32, i32, i32)
REFUSE(path_open, i32, i32, i32, i32, i32, i64, i64, i32, i32)
REFUSE(random_get, i32, i32)

i32 WASI(environ_sizes_get)(i32 *count, i32 *size) { return *count = *size = 0; }

void WASI(proc_exit)(i32) { __builtin_trap(); }
