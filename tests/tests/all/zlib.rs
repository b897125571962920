//! Real zlib in C hosts.

use std::fs;
use std::process::Command;
use wzc_tests::{Host, run, scratch, script, succeed, workspace, wzc_path};

#[test]
fn example_survives_a_trap_and_equals_native() {
    let folder = scratch();
    let path = |name| folder.path().join(name);
    let program = fs::read(wzc_path()).unwrap();
    fs::write(path("input"), &program[..program.len().min(3 << 20)]).unwrap();

    let mut example = Command::new(workspace().join("examples/zlib/run"));
    let output = run(example.arg(path("input")).env("WZC", wzc_path()).env("OUT", folder.path()));
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
    assert!(stderr.contains("out of bounds memory access"), "{stderr}");

    let compressed = fs::read(path("sandboxed.z")).unwrap();
    assert!(compressed.len() > 100_000 && compressed == fs::read(path("native.z")).unwrap());

    for (bytes, message) in [(&compressed[..70_000], "cut short"), (&program[..99], "refuses")] {
        fs::write(path("bad"), bytes).unwrap();
        let input = fs::File::open(path("bad")).unwrap();
        let output = run(Command::new(path("stream")).arg("-d").stdin(input));
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(message));
    }
}

#[test]
fn thirty_thousand_instances() {
    let wasm = succeed(script("build-library").args(["zlib", "--export=malloc,crc32"]));
    Host::new("programs/many_zlibs.c").guest(wasm.trim()).check();
}
