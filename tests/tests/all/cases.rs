//! Each module in `cases/` gives what its first line states, for each CPU, loaded by path.

use std::fs;
use std::process::Command;
use wzc_tests::{Host, succeed, workspace, wzc};

#[test]
fn give_their_stated_results() {
    let host = Host::new("programs/run_case.c");
    let (program, library) = (host.build(), host.folder().join("case.so"));
    let cases: Vec<_> = fs::read_dir(workspace().join("tests/cases")).unwrap().collect();
    assert!(!cases.is_empty());
    for case in cases.into_iter().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&case).unwrap();
        for cpu in ["x86-64-v2", "native"] {
            succeed(wzc().args(["compile", "--cpu", cpu]).arg(&case).arg("-o").arg(&library));
            let outcome = succeed(Command::new(&program).arg(&library));
            assert_eq!(outcome.lines().next(), text.lines().next(), "{case:?} for {cpu}");
        }
    }
}
