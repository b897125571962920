//! The files of `guest/x86-64`, which `wzc` carries within itself.

macro_rules! embed {
    ($($path:literal)*) => {
        &[$(($path, include_str!(concat!("../../guest/x86-64/", $path)))),*]
    };
}

/// Each file's path in that folder, and its text.
pub const FILES: &[(&str, &str)] = embed! {
    "../common/corrections.c"
    "../common/fast/duplicates.c"
    "../common/fast/malloc.c"
    "../common/fast/memory.c"
    "../common/fast/search.c"
    "../common/fast/strings.c"
    "../common/fast/vectors.h"
    "../common/threads.c"
    "../common/working_directory.c"
    "archived/environ.c"
    "archived/floatscan.c"
    "archived/program.c"
    "archived/regexec.c"
    "archived/vfwprintf.c"
    "fast/integers.c"
    "fast/math.c"
    "glibc/cxx.c"
    "glibc/extensions.c"
    "glibc/fortified.c"
    "glibc/init_end.S"
    "glibc/init_start.S"
    "glibc/locale.c"
    "glibc/renamed.S"
    "glibc/same_results.c"
    "glibc/unwind.c"
    "include/ftw.h"
    "include/machine.h"
    "include/nanoseconds.h"
    "include/places.h"
    "include/regex.h"
    "include/stand_ins.h"
    "include/start.h"
    "include/syscall_arch.h"
    "include/system.h"
    "include/wasi.h"
    "include/without_x87.h"
    "linker/discard.ld"
    "optional/unbuffered.c"
    "system/clocks.c"
    "system/descriptors.c"
    "system/files.c"
    "system/mappings.c"
    "system/paths.c"
    "system/process.c"
    "system/stand_ins.S"
    "system/start.c"
    "system/wasi.c"
    "system/wrappers.c"
};
