//! The official test suite, through `wzc wast`, for each CPU level.

use std::fs;
use std::path::Path;

use wzc_tests::{run, shared, skip, wzc};

/// Assertions of the threads proposal that the newer core specification contradicts: they forbid a
/// second table or memory.
const OUTDATED: [&str; 8] = [
    "imports.wast:309",
    "imports.wast:313",
    "imports.wast:317",
    "imports.wast:404",
    "imports.wast:408",
    "imports.wast:412",
    "memory.wast:14",
    "memory.wast:15",
];

/// The files of `folder` for which the manifest's list of needed features is `wanted`.
fn files(spec: &Path, folder: &str, wanted: impl Fn(&[&str]) -> bool) -> Vec<String> {
    let manifest = fs::read_to_string(spec.join("manifest.tsv")).unwrap();
    let rows = manifest.lines().map(|row| row.split('\t').collect::<Vec<_>>());
    rows.filter(|row| row[0].starts_with(folder) && wanted(&row[3].split(',').collect::<Vec<_>>()))
        .map(|row| row[0].to_owned())
        .collect()
}

/// Runs `files`, expects `total` as the last line, and gives all lines to `check`.
fn expect(spec: &Path, flags: &[&str], files: &[String], total: &str, check: impl Fn(&str)) {
    for cpu in ["x86-64-v2", "x86-64-v3"] {
        if cpu.ends_with("v3") && !is_x86_feature_detected!("avx2") {
            return skip("this CPU is below x86-64-v3");
        }
        let output =
            run(wzc().current_dir(spec).args(["wast", "--cpu", cpu]).args(flags).args(files));
        let printed = String::from_utf8_lossy(&output.stdout);
        let failures: Vec<_> =
            printed.lines().filter(|line| line.contains(": failed")).take(20).collect();
        assert_eq!(printed.lines().last(), Some(total), "{cpu}: {}\n{failures:#?}", output.status);
        assert_eq!(output.status.success(), failures.is_empty());
        check(&printed);
    }
}

#[test]
fn wasm_2() {
    let Some(spec) = shared("spec") else { return };
    let files = files(&spec, "wasm-2.0", |_| true);
    expect(&spec, &["--features", "wasm2"], &files, "52222 passed, 0 failed, 0 skipped", |_| {});
}

/// This is how huge functions are compiled.
#[test]
fn without_the_optimiser() {
    let Some(spec) = shared("spec") else { return };
    let flags = ["--without", "optimiser"];
    let wasm_2 = files(&spec, "wasm-2.0", |_| true);
    let flags_2 = [&flags[..], &["--features", "wasm2"]].concat();
    expect(&spec, &flags_2, &wasm_2, "52222 passed, 0 failed, 0 skipped", |_| {});
    let wasm_3 = files(&spec, "wasm-3.0", |needs| !needs.contains(&"gc"));
    expect(&spec, &flags, &wasm_3, "9150 passed, 0 failed, 0 skipped", |_| {});
}

#[test]
fn wasm_3_without_gc() {
    let Some(spec) = shared("spec") else { return };
    let files = files(&spec, "wasm-3.0", |needs| !needs.contains(&"gc"));
    expect(&spec, &[], &files, "9150 passed, 0 failed, 0 skipped", |printed| {
        assert!(!printed.contains("skipped: needs"), "{printed}");
    });
}

#[test]
fn wasm_3_beside_gc() {
    let Some(spec) = shared("spec") else { return };
    let files = files(&spec, "wasm-3.0", |needs| needs.contains(&"gc"));
    expect(&spec, &[], &files, "1812 passed, 0 failed, 674 skipped", |printed| {
        let mut skips = printed.lines().filter(|line| line.contains("skipped: "));
        assert_eq!(skips.find(|line| !line.ends_with("needs gc")), None);
    });
}

#[test]
fn wide_arithmetic() {
    let Some(spec) = shared("spec") else { return };
    let files = files(&spec, "proposals/wide-arithmetic", |_| true);
    expect(&spec, &[], &files, "107 passed, 0 failed, 0 skipped", |_| {});
}

#[test]
fn legacy_exceptions() {
    let Some(spec) = shared("spec") else { return };
    let files = ["rethrow", "throw", "try_catch", "try_delegate"]
        .map(|name| format!("proposals/legacy-exceptions/{name}.wast"));
    expect(&spec, &[], &files, "89 passed, 0 failed, 0 skipped", |_| {});
}

#[test]
fn threads() {
    let Some(spec) = shared("spec") else { return };
    let files = files(&spec, "proposals/threads", |_| true);
    expect(&spec, &[], &files, "436 passed, 8 failed, 0 skipped", |printed| {
        let places = printed.lines().filter_map(|line| line.split_once(": failed: "));
        let places: Vec<_> = places.map(|(place, _)| place.rsplit('/').next().unwrap()).collect();
        assert_eq!(places, OUTDATED);
    });
}
