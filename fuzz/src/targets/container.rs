//! Damages a compiled file anywhere. The verifier must give a printable verdict, and may accept the
//! file only if the ELF structures are untouched.

use super::Target;
use crate::case::{Case, Finding};
use std::sync::LazyLock;
use wzc_abi::container::{BUILD_ID, Section};
use wzc_compiler::Options;
use wzc_verifier::{Report, Verified, verify};

pub const TARGET: Target =
    Target { name: "container", short_form: 10_000, must_count: &["accepted", "refused"], run };

/// Files that between them have every kind of metadata.
static SEEDS: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let inert = include_str!("../../../tests/container/inert.wat");
    let busy = include_str!("../../../tests/container/busy.wat");
    [inert, busy].map(|text| {
        wzc_compiler::compile(text.as_bytes(), &Options::new("seed")).expect("a seed compiles")
    })
});

static VERIFIED: LazyLock<[Verified<'static>; 2]> =
    LazyLock::new(|| SEEDS.each_ref().map(|file| verify(file).expect("a seed verifies")));

/// A seed, and its parts.
pub fn pick_seed(case: &mut Case) -> (&'static [u8], &'static Verified<'static>) {
    let index = case.rng.usize(..SEEDS.len());
    (&SEEDS[index], &VERIFIED[index])
}

/// The parts of a file if it is accepted. A rejection must be fit to print.
pub fn judge<'a>(case: &mut Case, file: &'a [u8]) -> Result<Option<Verified<'a>>, Finding> {
    case.keep("input.so", file);
    let verdict = verify(file);
    case.count(if verdict.is_ok() { "accepted" } else { "refused" });
    if let Err(violations) = &verdict {
        let report = Report::new(violations).to_string();
        if report.is_empty() || report.contains(|c: char| c.is_control() && c != '\n') {
            return Err(format!("the report is empty or has control characters: {report:?}"));
        }
    }
    Ok(verdict.ok())
}

fn run(case: &mut Case) -> Result<(), Finding> {
    let (seed, original) = pick_seed(case);
    let layout = original.layout();
    // Most of a small file is padding, so aim at one structure at a time.
    let mut parts: Vec<_> = Section::ALL.iter().map(|section| layout.range(*section)).collect();
    let headers = 0..layout.range(Section::BuildId).start;
    parts.extend([headers.clone(), headers, layout.section_headers(), 0..seed.len()]);
    let part = case.pick(&parts).clone();
    let mut damaged = seed[part.clone()].to_vec();
    case.damage(&mut damaged);
    let file = [&seed[..part.start], &damaged, &seed[part.end..]].concat();

    if judge(case, &file)?.is_none() {
        return Ok(());
    }
    let text = layout.range(Section::Text).start;
    let contents = [
        BUILD_ID,
        layout.range(Section::Descriptor),
        layout.range(Section::Data),
        text..text + original.text().len(),
    ];
    let is_structure = |at: &usize| !contents.iter().any(|range| range.contains(at));
    match (0..file.len().max(seed.len()))
        .filter(is_structure)
        .find(|&at| file.get(at) != seed.get(at))
    {
        Some(at) => Err(format!("accepted with a change to the ELF structures at {at:#x}")),
        None => Ok(()),
    }
}
