//! Modules from [`crate::programs`], compared with Wasmtime.

use super::Target;
use crate::case::{Case, Finding};
use crate::differential::{self, assemble};
use crate::programs::{Encoding, generate};

pub const TARGET: Target = Target {
    name: "programs",
    short_form: 150,
    must_count: &[
        "calls with equal results",
        "calls with equal traps: out of bounds memory access",
        "legacy modules",
    ],
    run,
};

fn run(case: &mut Case) -> Result<(), Finding> {
    let seed = case.rng.u64(..);
    let reference = generate(seed, Encoding::TryTable);
    // Wasmtime refuses the legacy encoding.
    let text = generate(seed, *case.pick(&[Encoding::TryTable, Encoding::Legacy]));
    case.keep("module.wat", text.as_bytes());
    if text != reference {
        case.count("legacy modules");
        case.keep("reference.wat", reference.as_bytes());
    }
    let options = differential::any_options(case);
    differential::compare(case, &assemble(&text)?, &assemble(&reference)?, &options)
}
