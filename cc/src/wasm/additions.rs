//! What we add to any wasi-libc, from `guest/wasm32` and `guest/common`. It is built once and kept.

use std::path::{Path, PathBuf};

use wzc_command::failure::Outcome;

use super::sources::{self, FILES};
use super::toolchain::{StandardHeaders, Toolchain};
use crate::cache::{self, CacheEntry};
use crate::language::SourceLanguage;
use crate::objects::archive;
use crate::process;

/// Our functions are weak, so that a guest may bring its own.
const C_FLAGS: &str = "-g0 -std=gnu11 -Wall -Wextra -Wno-prio-ctor-dtor -Wno-unknown-warning-option \
    -D_GNU_SOURCE -Dweak=__attribute__((__weak__))";

/// Each archive, with the start of the paths of its sources.
const ARCHIVES: [(&str, &[&str]); 10] = [
    (HEAP, &["common/fast/malloc", "common/fast/duplicates"]),
    (STRINGS, &["common/fast/memory", "common/fast/search", "common/fast/strings"]),
    (BEFORE_LIBC, &["wasm32/first/", "common/threads", "wasm32/start/initialize"]),
    (AFTER_LIBC, &["wasm32/last/"]),
    (PROGRAM, &["wasm32/start/program"]),
    (THREE_PARAMETERS, &["wasm32/start/main_with_environment"]),
    (UNBUFFERED, &["wasm32/start/unbuffered"]),
    (WORKING_DIRECTORY, &["common/working_directory"]),
    (CORRECTIONS, &["common/corrections"]),
    (SETJMP, &["wasm32/first/setjmp"]),
];
pub const HEAP: &str = "heap.a";
pub const STRINGS: &str = "strings.a";
pub const BEFORE_LIBC: &str = "first.a";
pub const AFTER_LIBC: &str = "last.a";
pub const PROGRAM: &str = "program.a";
pub const THREE_PARAMETERS: &str = "main.a";
pub const UNBUFFERED: &str = "unbuffered.a";
pub const WORKING_DIRECTORY: &str = "directory.a";
pub const CORRECTIONS: &str = "corrections.a";
pub const SETJMP: &str = "setjmp.a";

/// The folder of those archives.
pub fn folder(toolchain: &Toolchain) -> Outcome<PathBuf> {
    let entry = CacheEntry::new("wasm32-additions", (toolchain, FILES, ARCHIVES, C_FLAGS))?;
    entry.get("our additions to the C library", |folder| {
        let (sources, scratch) = (sources::folder()?, cache::scratch()?);
        let object_of = |path: &str| scratch.path().join(path.replace('/', "-") + ".o");
        let c_files = || FILES.iter().map(|(path, _)| *path).filter(|it| it.ends_with(".c"));
        let mut commands = Vec::new();
        for path in c_files().filter(|path| !path.starts_with("wasm32/cxx/")) {
            let mut command = toolchain.compiler(SourceLanguage::C, StandardHeaders::WithOurs)?;
            command.args(C_FLAGS.split(' ')).arg("-c").arg(sources.join(path));
            if path.starts_with("common/fast/") {
                // Or clang would make these functions call themselves.
                command
                    .args(["-fno-builtin", "-fno-strict-aliasing", "-I"])
                    .arg(sources.join("wasm32/fast"));
            }
            command.arg("-o").arg(object_of(path));
            commands.push(command);
        }
        process::run_all(commands)?;
        ARCHIVES.iter().try_for_each(|(name, starts)| {
            let members = c_files().filter(|path| starts.iter().any(|it| path.starts_with(it)));
            archive::collect(&folder.join(name), &members.map(object_of).collect::<Vec<_>>())
        })
    })
}

/// The archive of the locks that a sysroot's libc++ may lack.
pub fn cxx_locks(toolchain: &Toolchain) -> Outcome<PathBuf> {
    let build = |folder: &Path| {
        let object = folder.join("locks.o");
        let mut command = toolchain.compiler(SourceLanguage::Cxx, StandardHeaders::WithOurs)?;
        command.args(["-g0", "-std=c++20", "-w", "-c", "-o"]).arg(&object);
        process::run(command.arg(sources::folder()?.join("wasm32/cxx/threads.cpp")))?;
        archive::collect(&folder.join("locks.a"), &[object])
    };
    let entry = CacheEntry::new("wasm32-c++-locks", (toolchain, FILES))?;
    Ok(entry.get("our additions to the C++ library", build)?.join("locks.a"))
}
