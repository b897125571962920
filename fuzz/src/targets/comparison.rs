//! The comparison with Wasmtime can fail: it reports each kind of difference.

use super::Target;
use crate::case::{Case, Finding};
use crate::differential::{any_options, assemble, compare};

pub const TARGET: Target = Target { name: "comparison", short_form: 1, must_count: &[], run };

/// What wzc runs, what Wasmtime runs, and what the finding must say.
const DIFFERENCES: &[(&str, &str, &str)] = &[
    ("(return (i64.const 0x100000000))", "", "Ok([100000000])"),
    ("(unreachable)", "(drop (i32.div_u (i32.const 1) (i32.const 0)))", "DivideByZero"),
    ("(i32.store8 (i32.const 0xffff) (i32.const 1))", "", "Memory 0 at 0xffff"),
    ("(drop (memory.grow (i32.const 1)))", "", "the size of Memory 0"),
    ("(global.set 0 (v128.const i64x2 0 1))", "", "Global 0"),
    ("(table.set (i32.const 1) (ref.func 0))", "", "Table 0"),
];

fn module(body: &str) -> Result<Vec<u8>, Finding> {
    assemble(&format!(
        r#"(module
          (memory (export "memory") 1)
          (table (export "table") 2 funcref)
          (global (export "global") (mut v128) (v128.const i64x2 0 0))
          (func (export "run") (result i64) {body} (i64.const 0)))"#
    ))
}

fn run(case: &mut Case) -> Result<(), Finding> {
    for (ours, theirs, expected) in DIFFERENCES {
        let options = any_options(case);
        match compare(case, &module(ours)?, &module(theirs)?, &options) {
            Err(finding) if finding.contains(expected) => case.count("differences reported"),
            other => return Err(format!("{ours} against {theirs:?} gave {other:?}")),
        }
    }
    Ok(())
}
