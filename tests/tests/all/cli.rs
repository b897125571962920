//! `wzc compile`, `run` and `wast` as a user meets them, bad input above all.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Output;

use wzc_tests::{run, scratch, succeed, workspace, wzc};

const ADD: &str = "(module\n(func (export \"add\") (param i32 i32) (result i32)\n\
                   (i32.add (local.get 0) (local.get 1))))";

/// Each file in `cli/` is copied to an empty folder, where the commands in its comments run.
///
/// | Comment | Meaning |
/// | --- | --- |
/// | `;; $ ARGUMENTS` | a command, which the comments up to the next one describe |
/// | `;; status: N` | its exit status, if that is not 0 |
/// | `;; stdout: LINE` | the next line of all that it prints |
/// | `;; output: TEXT` | part of standard output, in place of the above |
/// | `;; stderr: TEXT` | part of standard error, after the previous part |
#[test]
fn transcripts() {
    for entry in fs::read_dir(workspace().join("tests/cli")).unwrap() {
        let (entry, folder) = (entry.unwrap(), scratch());
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        let text = fs::read_to_string(entry.path()).unwrap();
        assert!(text.contains(";; $ "), "{entry:?} has no command");
        for step in text.split(";; $ ").skip(1) {
            check_step(folder.path(), step);
        }
    }
}

fn check_step(folder: &Path, step: &str) {
    let command = step.lines().next().unwrap();
    let comments = |key: &str| -> Vec<&str> {
        step.lines().filter_map(|line| line.strip_prefix(&format!(";; {key}: "))).collect()
    };
    let output = run(wzc().current_dir(folder).args(command.split_whitespace()));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
    let report = format!("wzc {command}\n{}\n{stdout}{stderr}", output.status);

    let status = comments("status").first().map_or(0, |status| status.parse().unwrap());
    assert_eq!(output.status.code(), Some(status), "{report}");
    if comments("output").is_empty() {
        assert!(stdout.lines().eq(comments("stdout")), "{report}");
    }
    for (key, mut rest) in [("output", &*stdout), ("stderr", &*stderr)] {
        for part in comments(key) {
            rest = rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` from {report}")).1;
        }
    }
}

#[track_caller]
fn assert_refused(output: &Output, status: i32, parts: &[&str]) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{stderr}");
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    assert!(parts.iter().all(|part| stderr.contains(part)), "{stderr} lacks one of {parts:?}");
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

#[test]
fn bad_binaries_leave_earlier_output_as_it_was() {
    let module = b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x03\x02\x01\0\x0a\x04\x01\x02\0\x0b";
    let cases: [(&[u8], &str); 7] = [
        (b"", "empty"),
        (&module[..6], "offset"),
        (&module[..module.len() - 1], "offset"),
        (b"\0asm\x02\0\0\0", "version"),
        (b"\0asm\x0d\0\x01\0", "component"),
        (b"\x89PNG\r\n\x1a\n", "not WebAssembly"),
        (b"\x7fELF\x02\x01\x01", "ELF"),
    ];
    let folder = scratch();
    let compile = |bytes| {
        fs::write(folder.path().join("lib.wasm"), bytes).unwrap();
        run(wzc().current_dir(&folder).args(["compile", "lib.wasm"]))
    };
    let outputs =
        || ["lib.so", "lib.wzc.h"].map(|name| fs::read(folder.path().join(name)).unwrap());

    assert!(compile(&module[..]).status.success());
    let earlier = outputs();
    for (bytes, cause) in cases {
        assert_refused(&compile(bytes), 1, &["lib.wasm", cause]);
        assert!(outputs() == earlier);
        assert_eq!(names(folder.path()), ["lib.so", "lib.wasm", "lib.wzc.h"]);
    }
}

#[test]
fn an_unwritable_header_leaves_the_shared_object_as_it_was() {
    let folder = scratch();
    fs::write(folder.path().join("lib.wat"), ADD).unwrap();
    fs::write(folder.path().join("lib.so"), "earlier").unwrap();
    fs::create_dir(folder.path().join("lib.wzc.h")).unwrap();
    let output = run(wzc().current_dir(&folder).args(["compile", "lib.wat"]));
    assert_refused(&output, 2, &["cannot write lib.wzc.h"]);
    assert_eq!(fs::read(folder.path().join("lib.so")).unwrap(), b"earlier");
    assert_eq!(names(folder.path()), ["lib.so", "lib.wat", "lib.wzc.h"]);
}

#[test]
fn input_beyond_the_limit_is_refused_unread() {
    let folder = scratch();
    File::create(folder.path().join("huge.wasm")).unwrap().set_len(1 << 40).unwrap();
    for command in ["compile", "run", "wast"] {
        let output = run(wzc().current_dir(&folder).args([command, "huge.wasm"]));
        assert_refused(&output, 1, &["huge.wasm", "limit"]);
    }
}

#[test]
fn odd_text_and_paths_give_the_same_bytes() {
    let folder = scratch();
    let compile = |name: &[u8], text: &str| {
        let input = folder.path().join(OsStr::from_bytes(name));
        fs::write(&input, text).unwrap();
        succeed(wzc().arg("compile").arg(&input).args(["--name", "calc"]));
        [input.with_extension("so"), folder.path().join("calc.wzc.h")].map(|p| fs::read(p).unwrap())
    };
    let windows = format!("\u{feff}{}", ADD.replace('\n', "\r\n"));
    assert!(compile(b"plain.wat", ADD) == compile(b"not \xff UTF-8 *\n.wat", &windows));
}

#[test]
fn the_header_takes_the_name_and_lies_beside_the_output() {
    let folder = scratch();
    let out = folder.path().join("out");
    fs::create_dir(&out).unwrap();
    fs::write(folder.path().join("my-lib.v2.wat"), ADD).unwrap();
    succeed(wzc().current_dir(&folder).args(["compile", "my-lib.v2.wat", "-o", "out/libx.so"]));
    assert_eq!(names(&out), ["libx.so", "my_lib_v2.wzc.h"]);

    let piped =
        run(wzc().current_dir(&folder).args(["compile", "my-lib.v2.wat", "-o", "/dev/stdout"]));
    assert!(piped.status.success() && piped.stdout == fs::read(out.join("libx.so")).unwrap());
}

#[test]
fn run_verifies_a_compiled_file() {
    let folder = scratch();
    fs::write(folder.path().join("lib.wat"), ADD).unwrap();
    let library = wzc_tests::compile(&folder.path().join("lib.wat"), folder.path());
    let mut bytes = fs::read(&library).unwrap();
    bytes.truncate(bytes.len() / 2);
    fs::write(&library, bytes).unwrap();
    let output = run(wzc().args(["run", "--invoke", "add"]).arg(&library).args(["1", "2"]));
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
}

#[test]
fn run_keeps_what_it_has_compiled_and_verifies_it() {
    let folder = scratch();
    let returning = |number: u32, flags: &[&str]| {
        let text = format!("(module (func (export \"f\") (result i32) i32.const {number}))");
        fs::write(folder.path().join("m.wat"), text).unwrap();
        let mut command = wzc();
        command.current_dir(&folder).env("WZC_CACHE", folder.path()).arg("run").args(flags);
        succeed(command.args(["--invoke", "f", "m.wat"])).trim().parse::<u32>().unwrap()
    };
    let cache = folder.path().join("run");
    assert_eq!((returning(1, &["--no-cache"]), cache.exists()), (1, false));
    assert_eq!(returning(1, &[]), 1);
    let first = names(&cache).remove(0);
    assert_eq!(returning(2, &[]), 2);
    let second = names(&cache).into_iter().find(|name| *name != first).unwrap();

    // An entry is what runs, unless it does not verify.
    let mut entry = fs::read(cache.join(second)).unwrap();
    fs::write(cache.join(&first), &entry).unwrap();
    assert_eq!(returning(1, &[]), 2);
    entry[0x1000] ^= 1;
    fs::write(cache.join(&first), &entry).unwrap();
    assert_eq!(returning(1, &[]), 1);
    assert_ne!(fs::read(cache.join(&first)).unwrap(), entry);
    assert_eq!((returning(1, &["--features=wasm2"]), names(&cache).len()), (1, 3));
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let folder = scratch();
    fs::write(folder.path().join("lib.wat"), ADD).unwrap();
    for arguments in [&["run", "--invoke", "add", "lib.wat", "1", "2"][..], &["wast", "lib.wat"]] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = run(wzc().current_dir(&folder).args(arguments).stdout(writer));
        assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
    }
}
