//! The files of `guest/` for Wasm, which `wzc` carries within itself.

use std::path::PathBuf;

use wzc_command::failure::Outcome;

use crate::cache::{self, CacheEntry};

macro_rules! embed {
    ($($path:literal)*) => { &[$(($path, include_str!(concat!("../../guest/", $path)))),*] };
}

/// Each file's path in that folder, and its text.
pub const FILES: &[(&str, &str)] = embed! {
    "common/corrections.c"
    "common/fast/duplicates.c"
    "common/fast/malloc.c"
    "common/fast/memory.c"
    "common/fast/search.c"
    "common/fast/strings.c"
    "common/fast/vectors.h"
    "common/threads.c"
    "common/working_directory.c"
    "wasm32/cxx/__config_site"
    "wasm32/cxx/exception_tag.c"
    "wasm32/cxx/threads.cpp"
    "wasm32/fast/machine.h"
    "wasm32/first/clocks.c"
    "wasm32/first/mappings.c"
    "wasm32/first/one_thread.c"
    "wasm32/first/setjmp.c"
    "wasm32/first/signals.c"
    "wasm32/first/time_zone.c"
    "wasm32/include/__typedef_sigset_t.h"
    "wasm32/include/__wzc_features.h"
    "wasm32/include/__wzc_prefetch.h"
    "wasm32/include/pthread.h"
    "wasm32/include/setjmp.h"
    "wasm32/include/signal.h"
    "wasm32/include/stdio.h"
    "wasm32/include/stdlib.h"
    "wasm32/include/sys/stat.h"
    "wasm32/include/sys/wait.h"
    "wasm32/include/time.h"
    "wasm32/include/unistd.h"
    "wasm32/last/processes.c"
    "wasm32/last/stack_protector.c"
    "wasm32/last/temporary.c"
    "wasm32/start/initialize.c"
    "wasm32/start/main_with_environment.c"
    "wasm32/start/program.c"
    "wasm32/start/unbuffered.c"
};

/// A folder that holds them.
pub fn folder() -> Outcome<PathBuf> {
    // By this name, `wzc bindgen` knows the headers for the system's.
    const INNER: &str = "wasi-sysroot";
    let folder = CacheEntry::new("wasm32-sources", FILES)?.get("headers", |folder| {
        let write = |&(name, text): &(&str, &str)| {
            cache::write_within(&folder.join(INNER), name, text.as_bytes()).map(drop)
        };
        FILES.iter().try_for_each(write)
    })?;
    Ok(folder.join(INNER))
}
