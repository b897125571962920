//! Small modules that are large in one way compile within 1 GiB, or are refused.
//!
//! `wzc-fuzz cost` measures the time, and many more shapes.

use std::fs;
use std::process::{Command, Output};

use wzc_tests::{run, scratch, succeed, wzc, wzc_path};

fn repeat(count: u32, piece: impl Fn(u32) -> String) -> String {
    (1..=count).map(piece).collect()
}

/// Compiles a module with a memory and these fields. If that succeeds, `f(0)` must give `result`.
fn compile(fields: &str, result: u32) -> Output {
    let folder = scratch();
    fs::write(folder.path().join("m.wat"), format!("(module {fields} (memory 1))")).unwrap();
    let mut limited = Command::new("prlimit");
    limited.current_dir(&folder).arg(format!("--as={}", 1 << 30));
    let output = run(limited.arg(wzc_path()).args(["compile", "m.wat"]));
    if output.status.success() {
        let printed =
            succeed(wzc().current_dir(&folder).args(["run", "--invoke", "f", "m.so", "0"]));
        assert_eq!(printed, format!("{result}\n"));
    }
    output
}

#[track_caller]
fn compiles(fields: &str, result: u32) {
    let output = compile(fields, result);
    assert!(output.status.success(), "{output:?}");
}

#[track_caller]
fn is_refused(fields: &str, parts: &[&str]) {
    let output = compile(fields, 0);
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{said}");
    for part in ["too costly to compile", "limit"].iter().chain(parts) {
        assert!(said.contains(part), "{said}");
    }
}

/// `f`, which keeps `count` locals live through `body`, and returns their sum.
fn with_live_locals(count: u32, body: &str) -> String {
    let locals = "i32 ".repeat(count as usize);
    let loads = repeat(count, |n| format!("(local.set {n} (i32.load offset={n} (local.get 0)))"));
    let sum = repeat(count, |n| format!("local.get {n} i32.add "));
    format!(
        "(func (export \"f\") (param i32) (result i32) (local {locals}) {loads} {body} local.get 0 {sum})"
    )
}

fn increment(local: u32) -> String {
    format!("(local.set {local} (i32.add (local.get {local}) (i32.const 1)))")
}

fn wide_function() -> String {
    let types = "i32 ".repeat(1000);
    let reversed = repeat(1000, |n| format!("local.get {} ", 1000 - n));
    format!("(func $wide (param {types}) (result {types}) {reversed})")
}

#[test]
fn many_locals_across_many_branches() {
    let body = repeat(4400, |n| format!("(if (i32.eqz (local.get 0)) (then {}))", increment(n)));
    compiles(&with_live_locals(4400, &body), 4400);
}

#[test]
fn many_locals_across_calls_that_catch() {
    let calls = repeat(12_000, |n| format!("(local.set {n} (call $next (local.get {n})))"));
    let next = format!(
        "(func $next (param i32) (result i32) {} {} local.get 0)",
        increment(0),
        "nop ".repeat(200)
    );
    let body = format!("(block (try_table (catch_all 0) {calls}))");
    compiles(&(with_live_locals(12_000, &body) + &next), 12_000);
}

#[test]
fn many_operands_across_many_branches() {
    let operands = "(i32.eqz (i32.load (local.get 0))) ".repeat(4000);
    let branches =
        "(if (local.get 0) (then (i32.store (i32.const 8) (local.get 0)))) ".repeat(4000);
    let sum = "i32.add ".repeat(3999);
    compiles(
        &format!("(func (export \"f\") (param i32) (result i32) {operands} {branches} {sum})"),
        4000,
    );
}

/// The Wasm has few live values, but the optimiser would share each product between the two ends.
#[test]
fn many_values_that_the_optimiser_shares() {
    let product = |n| format!("(i32.mul (local.get 0) (i32.const {}))", 2 * n + 1001);
    let stores =
        |base| repeat(3000, |n| format!("(i32.store (i32.const {}) {})", base + 4 * n, product(n)));
    let branches = "(if (i32.load (local.get 0)) (then (i32.store (local.get 0) (i32.const 0))))";
    let body = [stores(0), branches.repeat(3000), stores(20_000)].concat();
    compiles(&with_live_locals(1, &body), 0);
}

/// The optimiser would look through the loops, for each loop, for each operator.
#[test]
fn many_operators_in_deep_loops() {
    let import = "(import \"wasi_snapshot_preview1\" \"sched_yield\" (func $yield (result i32)))";
    let (starts, ends) = ("loop ".repeat(4000), "(br_if 0 (local.get 0)) end ".repeat(4000));
    let body = format!("{starts} {} (drop (call $yield)) {ends}", repeat(1000, increment));
    compiles(&format!("{import} {}", with_live_locals(1000, &body)), 1000);
}

#[test]
fn many_wide_calls() {
    let calls = |count| {
        let (ones, sum) = ("i32.const 1 ".repeat(1000), "i32.add ".repeat(999));
        let calls = "call $wide ".repeat(count);
        wide_function()
            + &format!("(func (export \"f\") (param i32) (result i32) {ones} {calls} {sum})")
    };
    compiles(&calls(10), 1000);
    is_refused(&calls(1000), &["values that calls and branches pass", "function 1 (\"f\")"]);
}

/// Nothing would be compiled, but each byte has the validator check 1,000 operands.
#[test]
fn many_wide_calls_in_a_function_that_nothing_calls() {
    let calls = "call $wide ".repeat(10_000);
    is_refused(
        &format!("{} (func unreachable {calls} unreachable)", wide_function()),
        &["operands"],
    );
}

#[test]
fn many_functions_with_wide_signatures() {
    let ty = format!("(type $wide (func (param {})))", "i32 ".repeat(1000));
    let table = format!("(table funcref (elem {}))", repeat(5000, |n| format!("{} ", n - 1)));
    is_refused(
        &[ty, table, "(func (type $wide))".repeat(5000)].concat(),
        &["parameters and results"],
    );
}

/// Only the first few of the jumps back are threaded, and the rest go through the table.
#[test]
fn a_state_machine_that_runs_backward() {
    let cases = 240;
    let case = |n: u32| {
        let (step, before) = (increment(n % 60 + 1), n - 1);
        format!("end {step} (local.set 0 (i32.const {before})) br $dispatch ")
    };
    let (blocks, labels) =
        ("block ".repeat(cases as usize + 1), repeat(cases, |n| format!("{n} ")));
    let body = format!(
        "(local.set 0 (i32.const {cases})) block $done loop $dispatch {blocks} \
         local.get 0 br_table 0 {labels} 0 end br $done {} end end",
        repeat(cases, case)
    );
    compiles(&with_live_locals(60, &body), cases);
}
