//! The C library of x86-64 guests, and Debian's archives on it.
//!
//! Each program in `libc/` and `archives/` must print the same, and end with the same status, as a
//! guest as it does natively with glibc. A first line `// links: FLAGS` names its libraries.

use std::fs;
use std::process::Command;

use wzc_tests::{fetch, have, run, scratch, succeed, workspace, wzc};

/// As Debian builds its packages.
const GCC_FLAGS: &str = "-O2 -Wall -Wextra -Werror -D_FORTIFY_SOURCE=2 -fstack-protector-strong -c";
const ARGUMENTS: [&str; 2] = ["one", "two words"];

fn x86_compiler(driver: &str) -> Command {
    let mut command = wzc();
    command.env("WZC_TOOLCHAIN", fetch("zig")).args([driver, "--guest", "x86-64"]);
    command
}

fn behaves_as_natively(file: &str) {
    let (gcc, driver) = if file.ends_with(".cpp") { ("g++", "c++") } else { ("gcc", "cc") };
    if !have(gcc) {
        return;
    }
    let source = workspace().join("tests").join(file);
    let text = fs::read_to_string(&source).unwrap();
    let links = text.lines().next().and_then(|line| line.strip_prefix("// links: "));
    let libraries: Vec<_> = links.unwrap_or_default().split_whitespace().collect();

    let folder = scratch();
    let [object, native, guest] = ["gcc.o", "native", "guest"].map(|name| folder.path().join(name));
    succeed(Command::new(gcc).args(GCC_FLAGS.split(' ')).arg(&source).arg("-o").arg(&object));
    let mut linker = Command::new(gcc);
    linker.arg(&object).arg("-Wl,-Bstatic").args(&libraries);
    succeed(linker.args(["-Wl,-Bdynamic", "-lm", "-o"]).arg(&native));
    let outcome = |command: &mut Command| {
        let output = run(command.args(ARGUMENTS).current_dir(scratch().path()));
        let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8);
        ((stdout.unwrap(), output.status.code()), stderr.unwrap())
    };
    let (expected, _) = outcome(Command::new(native).env_clear().env("GREETING", "hello"));
    assert!(!expected.0.is_empty() && expected.1.is_some(), "{expected:?}");

    // An archive is slow to compile, and is the same either way.
    let inputs = [Some(&object), libraries.is_empty().then_some(&source)];
    for input in inputs.into_iter().flatten() {
        succeed(x86_compiler(driver).arg(input).args(&libraries).arg("-o").arg(&guest));
        let grants = ["run", "--dir", ".", "--env", "GREETING=hello"];
        let (actual, errors) = outcome(wzc().args(grants).arg(&guest));
        assert_eq!(actual, expected, "from {}: {errors}", input.display());
    }
}

#[test]
fn wasm_guests_have_the_same_heap_and_strings() {
    let folder = scratch();
    let [native, guest] = ["native", "guest"].map(|name| folder.path().join(name));
    let toolchains = [Some(fetch("zig")), have("clang-19").then(|| "clang-19".into())];
    for name in ["heap.c", "strings.c"] {
        let source = workspace().join("tests/libc").join(name);
        succeed(Command::new("cc").arg("-w").arg(&source).arg("-o").arg(&native));
        let expected = succeed(&mut Command::new(&native));
        for toolchain in toolchains.iter().flatten() {
            // Or most copies would be instructions, and not calls.
            let cc = ["cc", "-fno-builtin", "-o"];
            succeed(wzc().env("WZC_TOOLCHAIN", toolchain).args(cc).arg(&guest).arg(&source));
            assert_eq!(succeed(wzc().arg("run").arg(&guest)), expected, "{name}, {toolchain:?}");
        }
    }
}

#[test]
fn what_a_guest_cannot_do_fails_or_traps() {
    let folder = scratch();
    let guest = folder.path().join("guest");
    let source = workspace().join("tests/programs/guest_limits.c");
    succeed(x86_compiler("cc").args(["-w", "-D_FORTIFY_SOURCE=2", "-o"]).arg(&guest).arg(source));
    assert_eq!(succeed(wzc().arg("run").arg(&guest)), "111111");
    succeed(wzc().arg("run").arg(&guest).arg("nothing"));
    for action in ["print", "scan", "overflow", "deadlock", "abort"] {
        let output = run(wzc().arg("run").arg(&guest).arg(action));
        assert_eq!(output.status.code(), Some(134), "{action}: {output:?}");
    }
}

macro_rules! programs {
    ($folder:ident: $($name:ident.$extension:ident)*) => {
        mod $folder {$(
            #[test]
            fn $name() {
                let [folder, name] = [stringify!($folder), stringify!($name)];
                super::behaves_as_natively(&format!("{folder}/{name}.{}", stringify!($extension)));
            }
        )*}
    };
}

programs!(libc: files.c glibc.c heap.c mappings.c numbers.c process.c streams.cpp strings.c);
programs!(archives: crypto.c deflate.c expat.c jpeg.c lz4.c png.c re2.cpp sodium.c sqlite3.c xxhash.c z.c zstd.c);
