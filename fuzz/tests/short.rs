//! The short form of every fuzzer.

use std::process::Command;

#[test]
fn the_first_cases_of_every_target_pass() {
    let directory = tempfile::tempdir().unwrap();
    let mut fuzz = Command::new(env!("CARGO_BIN_EXE_wzc-fuzz"));
    let status = fuzz.arg("run").arg("--directory").arg(directory.path()).status().unwrap();
    assert!(status.success(), "`cargo run -p wzc-fuzz -- replay TARGET SEED` repeats a finding");
}

/// In these, two loads in a row are each merged into a sum, and the first faults.
#[test]
fn each_merged_load_keeps_its_line() {
    let directory = tempfile::tempdir().unwrap();
    for seed in ["285", "801"] {
        let mut fuzz = Command::new(env!("CARGO_BIN_EXE_wzc-fuzz"));
        fuzz.args(["replay", "source-lines", seed, "--directory"]).arg(directory.path());
        assert!(fuzz.status().unwrap().success(), "{seed}");
    }
}

#[test]
fn pieces_add_up_to_the_same_counts_as_one_run() {
    let report = |pieces: &[&str]| {
        let directory = tempfile::tempdir().unwrap();
        let reports = pieces.iter().map(|cases| {
            let mut fuzz = Command::new(env!("CARGO_BIN_EXE_wzc-fuzz"));
            fuzz.args(["run", "container", "--cases", cases, "--directory"]).arg(directory.path());
            String::from_utf8(fuzz.output().unwrap().stdout).unwrap()
        });
        reports.collect::<Vec<_>>().pop().unwrap()
    };
    let whole = report(&["100"]);
    assert!(whole.starts_with("container: 100 cases, 0 failed"), "{whole}");
    assert_eq!(report(&["30", "100", "50"]), whole);
}
