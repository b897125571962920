//! `wzc cc`, the typed bindings and the CMake package. Each folder of `bindings/` has a `test.sh`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use wzc_tests::{fetch, have, scratch, sdk, skip, succeed, workspace};

/// The newest build of a crate that these tests depend on.
fn library(folder: &Path, name: &str) -> PathBuf {
    let is_build = |path: &PathBuf| {
        let file = path.file_name().unwrap().to_string_lossy();
        file.starts_with(&format!("lib{name}-")) && file.ends_with(".rlib")
    };
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(is_build).max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}

/// A shell in `folder`, with the SDK's `wzc` on its path and zig as the guest compiler.
pub fn shell(folder: &Path) -> Command {
    let path = format!("{}/bin:{}", sdk().display(), env::var("PATH").unwrap());
    let crates = env::current_exe().unwrap().with_file_name("");
    let mut command = Command::new("bash");
    command.current_dir(folder).env("PATH", path).env("SDK", sdk()).env_remove("WZC");
    command.env("WZC_TOOLCHAIN", fetch("zig")).env("RUST_CRATES", &crates);
    command.env("WZC_TYPED", library(&crates, "wzc_typed"));
    command.env("WZC_BUILD", library(&crates, "wzc_build"));
    command
}

macro_rules! scripts {
    ($($name:ident needs $programs:expr;)*) => { scripts!($($name = $name for "wasm32" needs $programs;)*); };
    ($($name:ident = $folder:ident for $guest:literal needs $programs:expr;)*) => {$(
        #[test]
        fn $name() {
            if $programs.into_iter().all(have) {
                let script = workspace().join(concat!("tests/bindings/", stringify!($folder), "/test.sh"));
                succeed(shell(scratch().path()).env("WZC_GUEST", $guest).arg(script));
            }
        }
    )*};
}

scripts! {
    cc needs ["gcc"];
    classes needs ["g++", "clang++-19"];
    cmake needs ["cmake", "g++"];
    debugging needs ["gcc", "gdb", "llvm-dwarfdump-19"];
    drop_in needs ["gcc", "git", "patch"];
    env needs ["cmake", "g++"];
    foreign needs ["cc"];
    generated needs ["g++"];
    hostile needs ["g++", "clang++-19"];
    misuse needs ["g++", "clang++-19"];
    portable needs ["g++", "clang++-19", "script"];
    shapes needs ["g++", "clang++-19"];
    shim needs ["gcc"];
    shim_hostile needs ["gcc"];
    whole needs ["g++", "clang++-19"];
    xml needs ["g++", "make"];
}

scripts! {
    x86_64_archives = archives for "x86-64" needs ["cmake", "g++"];
    x86_64_cc = cc_x86 for "x86-64" needs ["g++", "nasm", "objdump"];
    x86_64_classes = classes for "x86-64" needs ["g++", "clang++-19"];
    x86_64_cmake = cmake for "x86-64" needs ["cmake", "g++"];
    x86_64_debugging = debugging for "x86-64" needs ["gcc", "gdb", "llvm-dwarfdump-19"];
    x86_64_drop_in = drop_in for "x86-64" needs ["gcc", "git"];
    x86_64_env = env for "x86-64" needs ["cmake", "g++", "ninja"];
    x86_64_exceptions = exceptions for "x86-64" needs ["g++", "clang++-19"];
    x86_64_generated = generated for "x86-64" needs ["g++"];
    x86_64_hostile = hostile for "x86-64" needs ["g++", "clang++-19"];
    x86_64_portable = portable for "x86-64" needs ["g++"];
    x86_64_shapes = shapes for "x86-64" needs ["g++", "clang++-19"];
    x86_64_shim = shim for "x86-64" needs ["gcc"];
    x86_64_shim_hostile = shim_hostile for "x86-64" needs ["gcc"];
    x86_64_whole = whole for "x86-64" needs ["g++", "clang++-19"];
    x86_64_xml = xml for "x86-64" needs ["g++", "make"];
}

/// Whether the kernel can confine a process, and grant it a directory.
pub fn can_confine() -> bool {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag it takes no pointer.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, ASK_VERSION) };
    if version < 3 {
        skip("the kernel lacks version 3 of Landlock");
    }
    version >= 3
}

fn confining(folder: &str, programs: &[&str]) {
    if can_confine() && programs.iter().copied().all(have) {
        let define = |(name, value): &(_, _)| format!("#define {name} {value}u\n");
        let protocol: String = wzc_process::protocol::ALL.iter().map(define).collect();
        let script = workspace().join("tests/bindings").join(folder).join("test.sh");
        succeed(shell(scratch().path()).env("PROCESS_PROTOCOL", protocol).arg(script));
    }
}

#[test]
fn examples() {
    confining("examples", &["cmake", "g++"]);
}

#[test]
fn process_api() {
    confining("process", &["g++", "clang++-19", "patchelf"]);
}

#[test]
fn process_cmake() {
    confining("process_cmake", &["cmake", "g++", "zstd"]);
}

#[test]
fn process_hostile() {
    confining("process_hostile", &["g++"]);
}
